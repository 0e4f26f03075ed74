"""From an address or a `FILE:LINE`, as a person types it, to the block that it means."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from tfoverride.errors import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import STATE
from tfoverride.module import discover
from tfoverride.module.address import AddressStep, parse_steps, typed_addresses
from tfoverride.records import Record, replace
from tfoverride.source import Source
from tfoverride.syntax.body import Item
from tfoverride.wording import listing, nearest

_MOST_CALLS = 2000
_FILE_AND_LINE = r"(.+?):(\d{1,9})(?::\d+)?:?"
_TERRAGRUNT_SUFFIX = ".hcl"


class Found(Record):
    """The block that an address names, and how much of it the address asks for."""

    merge: Merge
    # The names of the module calls that lead to it.
    path: tuple[str, ...]
    target: Target
    # The instance key, or "", for each call on `path` and last for the block.
    keys: tuple[str, ...]
    # The names that follow the block's own.
    setting: tuple[str, ...]

    @property
    def prefix(self) -> str:
        return "".join(f"module.{name}." for name in self.path)

    def has_setting(self, name: str) -> bool:
        """`lifecycle` asks for all its arguments, and `tags.Name` for `tags`."""
        steps = zip(self.setting, name.split("."), strict=False)
        return all(wanted == step for wanted, step in steps)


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
                if "*" in address:
                    chosen += _find_matching(configuration, address)
                else:
                    chosen.append(find(configuration, address))
                self._found.add(address)
            except UsageError as miss:
                # The traceback would keep the whole root in memory.
                self._misses.setdefault(address, miss.with_traceback(None))
        return chosen

    def require_all_found(self) -> None:
        for address, miss in self._misses.items():
            if address not in self._found:
                raise miss


def find_block(configuration: Configuration, text: str) -> Found | None:
    """The block that an address starts with, whatever follows."""
    steps = parse_steps(text)
    return _find(configuration, configuration.root, steps, ()) if steps else None


def find(configuration: Configuration, text: str) -> Found:
    """What an address names. Raises `UsageError` if that is nothing."""
    found = find_block(configuration, text)
    if found is None:
        raise UsageError(f"no block has the address `{text}`; {_suggestions(configuration, text)}")
    state = found.target.cascades.get(STATE)
    written = [(each.entry.items[0].name,) for each in state.decisions] if state else []
    if state and found.setting[:1] in written:
        # `backend` and `cloud` displace each other, and are one setting under the winner's name.
        found = replace(found, setting=(state.name,))
    names = [cascade.name for cascade in found.target.cascades.values()]
    if found.setting and not any(found.has_setting(name) for name in names):
        # What follows a local's name leads into its value.
        if found.target.address.type == "locals":
            return replace(found, setting=())
        wanted = ".".join(found.setting)
        near = listing(nearest(wanted, names, most=3, cutoff=0.5) or names) or "none"
        raise UsageError(f"`{found.target.address}` does not set `{wanted}`; nearest: {near}")
    return found


def all_blocks(configuration: Configuration, every_call: bool) -> Iterator[Found]:
    """The blocks of a root and its children, the shortest paths first.

    A module that is called twice comes once, unless `every_call` is set.
    """
    pending: list[tuple[Merge, tuple[str, ...]]] = [(configuration.root, ())]
    seen = {configuration.root}
    for merge, path in pending:
        keys = ("",) * (len(path) + 1)
        for target in (*merge.targets.values(), *merge.unmatched_blocks):
            yield Found(merge, path, target, keys, ())
            child = _child(configuration, merge, target)
            # Calls may form a cycle, or multiply without bound.
            is_repeated = child in seen and not (every_call and len(pending) < _MOST_CALLS)
            if child and not is_repeated:
                seen.add(child)
                pending.append((child, path + target.address.names))


def _find_matching(configuration: Configuration, pattern: str) -> list[Found]:
    """The blocks, and else the settings, whose addresses match a pattern with `*` in it."""
    # `--only` takes all the instances of a block, so a key says nothing.
    wanted = re.sub(r"\[[^\]]*\]", "", pattern)
    chosen = []
    for found in all_blocks(configuration, every_call=True):
        address = found.target.address
        spellings = {str(address), address.reference}
        if address.type == "variable":
            spellings.add(f"variable.{address.names[0]}")
        names = [found.prefix + spelling for spelling in spellings]
        if any(fnmatchcase(name, wanted) for name in names):
            chosen.append(found)
            continue
        for cascade in found.target.cascades.values():
            if any(fnmatchcase(f"{name}.{cascade.name}", wanted) for name in names):
                chosen.append(replace(found, setting=tuple(cascade.name.split("."))))
    if not chosen:
        hint = _suggestions(configuration, wanted.strip("*"))
        raise UsageError(f"no address matches `{pattern}`; {hint}")
    return chosen


def _find(
    configuration: Configuration,
    merge: Merge,
    steps: list[AddressStep],
    above: tuple[AddressStep, ...],
) -> Found | None:
    """The block that `steps` name in one module. `above` has the calls that lead to that."""
    names = tuple(step.name for step in steps)
    unmatched_blocks = {unmatched.address: unmatched for unmatched in merge.unmatched_blocks}
    for address, length in typed_addresses(names):
        target = merge.targets.get(address) or unmatched_blocks.get(address)
        if target is None:
            continue
        last = steps[length - 1]
        rest = steps[length:]
        if rest and (child := _child(configuration, merge, target)):
            inside = _find(configuration, child, rest, (*above, last))
            # What follows a call is a block of its module, or else an argument of the call.
            is_argument = any(slot.path[0] == rest[0].name for slot in target.cascades)
            if inside or not is_argument:
                return inside
        path = tuple(step.name for step in above)
        keys = tuple(step.key for step in (*above, last))
        return Found(merge, path, target, keys, names[length:])
    return None


def _child(configuration: Configuration, merge: Merge, target: Target) -> Merge | None:
    """The module that a block calls, if it is a call and the module is at hand."""
    if target.address.type != "module":
        return None
    directory = configuration.project.child_directory(merge, target)
    return configuration.project.merge(directory) if directory else None


def _suggestions(configuration: Configuration, text: str) -> str:
    blocks = all_blocks(configuration, every_call=True)
    known = [
        f"{each.prefix}{each.target.address}"
        for each in blocks
        if each.target.address in each.merge.targets
    ]
    if not known:
        return "the module has no blocks"
    near = [address for address in known if text in address]
    if not near:
        # The word `resource` is optional, and would make all resources look alike.
        short = {address.replace("resource.", "", 1): address for address in known}
        wanted = text.removeprefix("resource.")
        near = [short[name] for name in nearest(wanted, short, most=5, cutoff=0.6)]
    if near:
        return f"nearest: {listing(near)}"
    overridden = [str(target.address) for target in configuration.root.overridden]
    return f"there are: {listing(overridden or known)}"


class FileLine(Record):
    """A place that is typed instead of an address."""

    path: str
    line: int


def file_line(text: str) -> FileLine | None:
    """`FILE:LINE`, with or without a column, as the reports print it."""
    found = re.fullmatch(_FILE_AND_LINE, text)
    if found is None:
        return None
    path = found[1]
    if discover.split_name(os.path.basename(path)) or path.endswith(_TERRAGRUNT_SUFFIX):
        return FileLine(path, int(found[2]))
    return None


def reads_file(configuration: Configuration, path: str) -> bool:
    """Whether a file is one of the root's or of a child's, or is what generates one."""
    location = configuration.workspace.disk.location
    return any(location(source.path) == location(path) for source in _sources(configuration))


def _sources(configuration: Configuration) -> list[Source]:
    return [file.source for merge in configuration.merges for file in merge.module.files]


def _line_as_read(configuration: Configuration, place: FileLine) -> tuple[Source, int]:
    """Where the engine reads the line. That of a `generate` block is in the generated file."""
    location = configuration.workspace.disk.location
    wanted = location(place.path)
    for source in _sources(configuration):
        if source.generated:
            for number, written in enumerate(source.generated.lines, 1):
                if written.line == place.line and location(written.source.path) == wanted:
                    return source, number
        elif location(source.path) == wanted:
            return source, place.line
    engine = configuration.root.engine.title
    if place.path.endswith(_TERRAGRUNT_SUFFIX):
        raise UsageError(
            f"{place.path}:{place.line} generates nothing that {engine} reads for "
            f"{configuration.setup.name}; name a line in the `contents` of a `generate` block, "
            "and for an included file give the unit's directory after it"
        )
    raise UsageError(f"{engine} reads no block of {place.path} for {configuration.setup.name}")


def find_at(configuration: Configuration, place: FileLine) -> Found:
    """The setting that is written on a line, or else the block around that."""
    source, line = _line_as_read(configuration, place)

    def is_on_line(item: Item) -> bool:
        if item.source is not source:
            return False
        first = source.line_at(min(item.start, item.header.start))
        return first <= line <= source.line_at(item.end - 1)

    for found in all_blocks(configuration, every_call=False):
        target = found.target
        block = next(filter(is_on_line, (*target.bases, *target.overrides)), None)
        if block is None:
            continue
        if target.address.type == "locals" or block.header.line == line:
            return found
        for cascade in target.cascades.values():
            if any(is_on_line(item) for each in cascade.decisions for item in each.entry.items):
                return replace(found, setting=tuple(cascade.name.split(".")))
        return found
    raise UsageError(f"{place.path}:{place.line} is in no block that has an address")
