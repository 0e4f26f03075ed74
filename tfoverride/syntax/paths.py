"""Paths into a value or a setting."""

from typing import TypeAlias

# Names, keys and positions, outermost first: `tags["Name"]` is `("tags", "Name")`.
Path: TypeAlias = tuple[str | int, ...]


def path_text(path: Path) -> str:
    """A path of names and positions as it is written: `ingress[0].port`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")
