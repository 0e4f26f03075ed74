"""From an address as a person types it to the block that it means."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge, Target
from tfoverride.module.address import AddressStep, parse_steps, typed_addresses
from tfoverride.suggestions import nearest
from tfoverride.wording import listing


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


class Selection:
    """The addresses of `--only`. Each has to be found in one root at least."""

    def __init__(self, addresses: Sequence[str]) -> None:
        self._addresses = addresses
        self._found: set[str] = set()
        self._misses: dict[str, UsageError] = {}

    def find_in(self, configuration: Configuration) -> list[Found] | None:
        """The chosen blocks of one root. None means that the user has not narrowed anything."""
        if not self._addresses:
            return None
        chosen = []
        for address in self._addresses:
            try:
                chosen.append(find(configuration, address))
                self._found.add(address)
            except UsageError as miss:
                self._misses.setdefault(address, miss.with_traceback(None))
        return chosen

    def require_all_found(self) -> None:
        for address, miss in self._misses.items():
            if address not in self._found:
                raise miss


def find(configuration: Configuration, text: str) -> Found:
    steps = parse_steps(text)
    found = _find(configuration, configuration.root, steps, ()) if steps else None
    if found is None:
        raise UsageError(f"no block has the address `{text}`; {_suggestions(configuration, text)}")
    names = [cascade.name for cascade in found.target.cascades.values()]
    if found.setting and not any(map(found.has_setting, names)):
        # What follows a local's name leads into its value.
        if found.target.address.type == "locals":
            return found._replace(setting=())
        wanted = ".".join(found.setting)
        near = listing(nearest(wanted, names, 3, 0.5) or names) or "none"
        raise UsageError(f"`{found.target.address}` does not set `{wanted}`; nearest: {near}")
    return found


def _find(
    configuration: Configuration,
    merge: Merge,
    steps: list[AddressStep],
    above: tuple[AddressStep, ...],
) -> Found | None:
    names = tuple(name for name, _ in steps)
    unmatched_blocks = {unmatched.address: unmatched for unmatched in merge.unmatched_blocks}
    for address, length in typed_addresses(names):
        target = merge.targets.get(address) or unmatched_blocks.get(address)
        if target is None:
            continue
        directory = (
            configuration.project.child_directory(merge, target) if names[0] == "module" else None
        )
        if directory and steps[2:]:
            child = configuration.project.merge(directory)
            inside = _find(configuration, child, steps[2:], (*above, steps[1]))
            if inside or all(slot.path[0] != names[2] for slot in target.cascades):
                return inside
        keys = (*(key for _, key in above), steps[length - 1].key)
        return Found(merge, tuple(name for name, _ in above), target, keys, names[length:])
    return None


def _addresses(
    configuration: Configuration, merge: Merge, prefix: str, depth: int
) -> Iterator[str]:
    for target in merge.targets.values():
        yield f"{prefix}{target.address}"
        is_call = depth and target.address.type == "module"
        if is_call and (directory := configuration.project.child_directory(merge, target)):
            child = configuration.project.merge(directory)
            yield from _addresses(configuration, child, f"{prefix}{target.address}.", depth - 1)


def _suggestions(configuration: Configuration, text: str) -> str:
    known = list(_addresses(configuration, configuration.root, "", depth=2))
    short = {address.replace("resource.", "", 1): address for address in known}
    near = [address for address in known if text in address]
    near = near or [short[name] for name in nearest(text.removeprefix("resource."), short, 5, 0.6)]
    if near:
        return f"nearest: {listing(near)}"
    overridden = [str(target.address) for target in configuration.root.overridden]
    return f"there are: {listing(overridden or known)}" if known else "the module has no blocks"
