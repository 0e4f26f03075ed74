"""What every report has: the diagnostics and modules of a root, and those of several as one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from tfoverride import diagnostics
from tfoverride.diagnostics import Severity
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge
from tfoverride.merge.slots import Entry
from tfoverride.records import replace
from tfoverride.report.model import Consequence, Diagnostic, Module, Report, Setting
from tfoverride.source import Source
from tfoverride.syntax.body import Block, Item
from tfoverride.syntax.write import block_header


class Findings:
    """The diagnostics of one root, indexed so that each can be shown beside what it is about.

    `shown` maps each diagnostic to its masked record in the report.
    """

    def __init__(
        self, configuration: Configuration, found: Iterable[diagnostics.Diagnostic]
    ) -> None:
        files = {
            file.source: (merge.module.name, file.items)
            for merge in configuration.merges
            for file in merge.module.files
        }
        # Any other file, such as a tfvars file, is the root's.
        other_file = (configuration.setup.name, ())
        self.shown: dict[diagnostics.Diagnostic, Diagnostic] = {}
        for each in found:
            # A clean `check` does not pay for this import.
            from tfoverride.report import redact

            span = each.at.span.in_file
            directory, items = files.get(span.source, other_file)
            masked = redact.diagnostic(configuration.redactor, each)
            self.shown[each] = replace(masked, module=directory, block=_header(items, span.start))
        self._by_source: dict[Source, list[diagnostics.Diagnostic]] = {}
        for each in sorted(self.shown, key=_offset):
            self._by_source.setdefault(each.at.span.in_file.source, []).append(each)

    def within(self, entry: Entry) -> list[diagnostics.Diagnostic]:
        """Those that point into what a file wrote for one setting."""
        found = []
        for item in entry.items:
            start = item.start
            if item is entry.items[0]:
                # In JSON the blocks of one type share a key, which stands before the first.
                start = min(start, entry.at.start)
            in_file = self._by_source.get(item.source, [])
            first = bisect_left(in_file, start, key=_offset)
            found += in_file[first : bisect_left(in_file, item.end, key=_offset)]
        return found

    def pick(self, found: Iterable[diagnostics.Diagnostic | None]) -> tuple[Diagnostic, ...]:
        """The records of these, once each, and without those that the user has accepted."""
        wanted = dict.fromkeys(each for each in found if each is not None)
        return tuple(self.shown[each] for each in wanted if each in self.shown)


def _offset(found: diagnostics.Diagnostic) -> int:
    return found.at.span.in_file.start


def _header(items: Sequence[Item], offset: int) -> str:
    """The first line of the top-level block that holds an offset of its file, if any does."""
    # By the end, since in JSON a block's labels stand before its start.
    position = bisect_right(items, offset, key=lambda item: item.end)
    if position < len(items):
        item = items[position]
        if isinstance(item, Block) and min(item.start, item.header.start) <= offset:
            return block_header(item)
    return ""


def findings_report(
    configuration: Configuration, found: Iterable[diagnostics.Diagnostic]
) -> Report:
    """Diagnostics, and modules with no blocks."""
    modules = tuple(bare_module(merge) for merge in configuration.merges)
    shown = tuple(Findings(configuration, found).shown.values())
    worst_first = list(Severity)
    threshold = worst_first.index(configuration.options.fail_on or Severity.WARNING)
    fails = any(worst_first.index(each.severity) <= threshold for each in shown)
    return Report(modules, shown, fails=fails)


def bare_module(merge: Merge) -> Module:
    sources = [file.source for file in merge.module.override_files]
    return Module(
        path=merge.module.name,
        engine=merge.engine.name,
        override_files=tuple(source.path for source in sources),
        blocks=(),
        effects=(),
        engine_title=merge.engine.title,
        generated_names=tuple(each.generated.name if each.generated else "" for each in sources),
    )


def joined(reports: Sequence[Report]) -> Report:
    """One report. A module that several others call appears once, where it is first met."""
    records: dict[str, list[Module]] = {}
    found: dict[Diagnostic, Diagnostic] = {}
    for report in reports:
        for module in report.modules:
            records.setdefault(module.label, []).append(module)
        for each in report.diagnostics:
            key = replace(each, module="", also_in=())
            first = found.setdefault(key, each)
            if each.module not in (first.module, *first.also_in):
                found[key] = replace(first, also_in=(*first.also_in, each.module))
    return Report(
        tuple(map(_for_all_roots, records.values())),
        tuple(found.values()),
        replaced=tuple(name for report in reports for name in report.replaced),
        fails=any(report.fails for report in reports),
        stopped_early=any(report.stopped_early for report in reports),
    )


def _for_all_roots(records: list[Module]) -> Module:
    """One module from each root's record of it. It keeps the effects of its own analysis."""
    module = next((each for each in reversed(records) if each.effects), records[0])
    settings: dict[tuple[str, str], list[Setting]] = {}
    for block in (block for record in records for block in record.blocks):
        for setting in block.settings:
            settings.setdefault((block.address, setting.name), []).append(setting)

    def for_all(address: str, setting: Setting) -> Setting:
        found = [each.consequence for each in settings[address, setting.name]]
        return replace(setting, consequence=Consequence.worst(found))

    blocks = (
        replace(block, settings=tuple(for_all(block.address, each) for each in block.settings))
        for block in module.blocks
    )
    return replace(module, blocks=tuple(blocks))
