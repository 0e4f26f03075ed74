"""The reports on several roots as one."""

from collections.abc import Sequence

from tfoverride.records import replace
from tfoverride.report.model import Consequence, Diagnostic, Module, Report, Setting


def joined(reports: Sequence[Report]) -> Report:
    """One report. A module that several others call appears once, where it is first met."""
    records: dict[str, list[Module]] = {}
    found: dict[Diagnostic, Diagnostic] = {}
    for report in reports:
        for module in report.modules:
            records.setdefault(module.label, []).append(module)
        for each in report.diagnostics:
            key = each._replace(module="", also_in=())
            first = found.setdefault(key, each)
            if each.module not in (first.module, *first.also_in):
                found[key] = first._replace(also_in=(*first.also_in, each.module))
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
        block._replace(settings=tuple(for_all(block.address, each) for each in block.settings))
        for block in module.blocks
    )
    return replace(module, blocks=tuple(blocks))
