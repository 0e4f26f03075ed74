"""Groups of the modules, blocks and other things that one diff or one line can stand for."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from tfoverride.records import Record, replace
from tfoverride.report.model import Block, Effect, Existence, Layer, Module, Place, Report, Setting

_T = TypeVar("_T")
# Fewer than this many are quicker to read one by one.
MANY = 4
_MOST_NEW_BLOCKS = 20
_WORD = r"[\w.]+|\S"


def unique(items: Iterable[_T]) -> list[_T]:
    return list(dict.fromkeys(items))


def grouped(items: Iterable[_T], key: Callable[[_T], Hashable]) -> list[list[_T]]:
    """In the order in which each key first appears."""
    groups: dict[Hashable, list[_T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def grouped_if_many(items: Iterable[_T], key: Callable[[_T], Hashable]) -> list[list[_T]]:
    """Each item by itself, except where many share a key that is not None."""
    keys = [(item, key(item)) for item in items]
    sizes = Counter(each for _, each in keys if each is not None)
    groups: dict[Hashable, list[_T]] = {}
    for item, each in keys:
        groups.setdefault(each if sizes[each] >= MANY else object(), []).append(item)
    return list(groups.values())


class Section(Record):
    """Modules whose edits and effects are the same, but for their places."""

    modules: list[Module]
    # The module of an earlier section whose diff has the same edits, perhaps amid other text.
    repeats: Module | None = None

    @property
    def module(self) -> Module:
        return self.modules[0]


def sections(report: Report, full: bool) -> list[Section]:
    """Children come first, since their edits cause effects that are listed under their roots."""
    modules = [
        module if full else _without_long_source(module)
        for module in sorted(report.modules, key=lambda module: module.is_compared)
        if module.blocks
        or module.effects
        or module.notices
        or (module.override_files and not report.since)
    ]
    if len(modules) == 1:
        return [Section(modules)]
    alike = grouped(modules, lambda module: (_source(module, _texts), _outcome(module, report)))
    if full or not report.since:
        return [Section(group) for group in alike]
    found: dict[Hashable, Section] = {}
    first_with: dict[Hashable, Module] = {}
    for group in alike:
        module = group[0]
        earlier = first_with.setdefault(_source(module, _words), module)
        if earlier is module or not module.blocks:
            found[module.label] = Section(group)
        else:
            key = (earlier.label, _outcome(module, report))
            found.setdefault(key, Section([], earlier)).modules.extend(group)
    return list(found.values())


def _without_long_source(module: Module) -> Module:
    """A module that is deleted, or new and large, is told by its instances."""
    is_short = module.existence is Existence.ADDED and len(module.blocks) <= _MOST_NEW_BLOCKS
    if module.existence is Existence.BOTH or is_short or not module.effects:
        return module
    return replace(module, blocks=tuple(block for block in module.blocks if block.all_findings))


def alike_blocks(blocks: Sequence[Block], full: bool) -> list[list[Block]]:
    """Each block by itself, except that one edit which is made in many is shown once."""

    def edit(block: Block) -> Hashable:
        return None if full or block.existence is not Existence.BOTH else _edits(block, _texts)

    return grouped_if_many(_with_locals_joined(blocks), edit)


def _with_locals_joined(blocks: Sequence[Block]) -> list[Block]:
    """Each local is a block of the report, but those that follow each other read better as one."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1] if joined else None
        if last and last.header == block.header == "locals" and _file(last) == _file(block):
            existence = last.existence if last.existence is block.existence else Existence.BOTH
            joined[-1] = replace(last, settings=last.settings + block.settings, existence=existence)
        else:
            joined.append(block)
    return joined


def _file(block: Block) -> str | None:
    return block.base.file if block.base else None


def _source(module: Module, text: Callable[[Setting], Hashable]) -> Hashable:
    blocks = tuple((each.address, each.existence, _edits(each, text)) for each in module.blocks)
    return module.existence, blocks


def _outcome(module: Module, report: Report) -> Hashable:
    """All that is said of a module besides the diff of its source."""
    files = [] if report.since else [path.rpartition("/")[2] for path in module.override_files]
    return module.notices, _told(module.effects + module.expansions), tuple(files)


def destroyed_likeness(module: Module) -> Hashable:
    return _told(each for each in module.effects if each.is_destroyed or each.provider_edits)


def _told(effects: Iterable[Effect]) -> Hashable:
    # The edits hold all that is shown of the arguments, with the known parts of unknown strings.
    return repr([replace(each, place=Place("", 0), arguments={}) for each in effects])


def _edits(block: Block, text: Callable[[Setting], Hashable]) -> Hashable:
    """What is said of a block's settings, with as much of their text as `text` gives."""
    return block.findings, tuple(
        (each.name, each.change, each.rule, each.consequence, each.findings, text(each))
        for each in block.settings
        if each.is_touched
    )


def _texts(setting: Setting) -> Hashable:
    layers = (setting.before, *setting.layers)
    return tuple(layer and (layer.text, layer.value) for layer in layers), setting.converted


def _words(setting: Setting) -> Hashable:
    """The words that go and those that come, each with the path that it is at."""

    def words(layer: Layer | None) -> Counter[Hashable]:
        lines = [line for snippet in layer.snippets for line in snippet.lines] if layer else []
        return Counter((at.path, word) for at in lines for word in re.findall(_WORD, at.meaning))

    old = words(setting.before)
    new = words(setting.after)
    if old == new:
        # Another order, or another secret, changes no word.
        return _texts(setting)
    return frozenset((old - new).items()), frozenset((new - old).items())
