"""Paths into a value or a setting."""

from typing import TypeAlias

# Names, keys and positions, outermost first: `tags["Name"]` is `("tags", "Name")`.
Path: TypeAlias = tuple[str | int, ...]
