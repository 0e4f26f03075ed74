"""From an address as a person types it to the block that it means."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfoverride.analysis.core import Analysis
from tfoverride.diagnostics import UsageError
from tfoverride.merge.model import Merge, Target
from tfoverride.module.address import TYPE_OF_PREFIX, Address
from tfoverride.wording import listing, nearest

_STEP = r'\.?(?:(?P<name>[^.\[\]\s]+)|(?P<key>\[(?:"(?:[^"\\]|\\.)*"|[^\]]+)\]))'


class Found(NamedTuple):
    """`keys` has the instance key, or "", for each call on `path` and last for the block."""

    merge: Merge
    path: tuple[str, ...]
    target: Target
    keys: tuple[str, ...]
    setting: tuple[str, ...]

    @property
    def prefix(self) -> str:
        return "".join(f"module.{name}." for name in self.path)

    def has_setting(self, name: str) -> bool:
        """`lifecycle` asks for all its arguments, and `tags.Name` for `tags`."""
        return all(a == b for a, b in zip(self.setting, name.split("."), strict=False))


def find(analysis: Analysis, text: str) -> Found:
    steps = _steps(text)
    found = _find(analysis, analysis.merge, steps, ()) if steps else None
    if found is None:
        raise UsageError(f"no block has the address `{text}`; {_suggestions(analysis, text)}")
    names = [cascade.name for cascade in found.target.cascades.values()]
    if found.setting and not any(map(found.has_setting, names)):
        # What follows a local's name leads into its value.
        if found.target.address.type == "locals":
            return found._replace(setting=())
        wanted = ".".join(found.setting)
        near = listing(nearest(wanted, names, 3, 0.5) or names) or "none"
        raise UsageError(f"`{found.target.address}` does not set `{wanted}`; nearest: {near}")
    return found


def _steps(text: str) -> list[tuple[str, str]]:
    """Each name with the key that follows it. A shell may have eaten the quotes of a key."""
    steps: list[tuple[str, str]] = []
    parts = list(re.finditer(_STEP, text))
    if "".join(part[0] for part in parts) != text:
        return []
    for part in parts:
        if part["name"]:
            steps.append((part["name"], ""))
        elif steps:
            key = part["key"][1:-1]
            steps[-1] = (
                steps[-1][0],
                part["key"] if key.isdigit() or key[0] == '"' else f'["{key}"]',
            )
    return steps


def _find(
    analysis: Analysis,
    merge: Merge,
    steps: list[tuple[str, str]],
    above: tuple[tuple[str, str], ...],
) -> Found | None:
    names = tuple(name for name, _ in steps)
    unmatched_blocks = {unmatched.address: unmatched for unmatched in merge.unmatched_blocks}
    for address, length in _readings(names):
        target = merge.targets.get(address) or unmatched_blocks.get(address)
        if target is None:
            continue
        directory = (
            analysis.project.child_directory(merge, target) if names[0] == "module" else None
        )
        if directory and steps[2:]:
            child = analysis.project.merge(directory)
            inside = _find(analysis, child, steps[2:], (*above, steps[1]))
            if inside or all(slot.path[0] != names[2] for slot in target.cascades):
                return inside
        keys = (*(key for _, key in above), steps[length - 1][1])
        return Found(merge, tuple(name for name, _ in above), target, keys, names[length:])
    return None


def _readings(names: tuple[str, ...]) -> Iterator[tuple[Address, int]]:
    """Each address that these names may start with, and how many names it takes."""
    type = TYPE_OF_PREFIX.get(names[0], names[0])
    for length in range(min(3, len(names)), 0, -1):
        yield Address(type, names[1:length]), length
    if len(names) > 1:
        yield Address("resource", names[:2]), 2


def _addresses(analysis: Analysis, merge: Merge, prefix: str, depth: int) -> Iterator[str]:
    for target in merge.targets.values():
        yield f"{prefix}{target.address}"
        is_call = depth and target.address.type == "module"
        if is_call and (directory := analysis.project.child_directory(merge, target)):
            child = analysis.project.merge(directory)
            yield from _addresses(analysis, child, f"{prefix}{target.address}.", depth - 1)


def _suggestions(analysis: Analysis, text: str) -> str:
    known = list(_addresses(analysis, analysis.merge, "", depth=2))
    short = {address.replace("resource.", "", 1): address for address in known}
    near = [address for address in known if text in address]
    near = near or [short[name] for name in nearest(text.removeprefix("resource."), short, 5, 0.6)]
    if near:
        return f"nearest: {listing(near)}"
    overridden = [str(target.address) for target in analysis.merge.overridden]
    return f"there are: {listing(overridden or known)}" if known else "the module has no blocks"
