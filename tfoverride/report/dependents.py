"""Names the Terragrunt units that read a changed output, where the report does not judge them."""

from tfoverride.records import replace
from tfoverride.report.model import Module, Report
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.select import modules_below
from tfoverride.terragrunt.unit import Unit
from tfoverride.wording import listing
from tfoverride.workspace.paths import shown_path


def with_dependents(report: Report, prescan: Prescan, judged: set[str]) -> Report:
    """The report, with a notice on each unit whose outputs reach one that is not `judged`."""
    workspace = prescan.workspace
    changed = {workspace.real_path(m.path): _changed_outputs(prescan, m) for m in report.modules}
    sources = [unit for unit, outputs in changed.items() if outputs]
    if not sources:
        return report
    readers: dict[str, dict[str, set[str]]] = {unit: {} for unit in sources}
    for directory in modules_below(workspace, [workspace.top(sources[0])], [], prescan):
        name = shown_path(directory)
        unit = _unit(prescan, workspace.real_path(directory))
        for source, read in unit.dependencies.items() if unit else ():
            if source in readers:
                for output in changed[source] if "" in read else changed[source] & {"", *read}:
                    # A judged unit shows what comes of an output, if the output is worked out.
                    if not (output and name in judged):
                        readers[source].setdefault(output, set()).add(name)

    def with_notices(module: Module) -> Module:
        notices = [
            f"The output `{output}` changes, and is read by {listing(sorted(units), 5)}."
            if output
            else f"Its outputs may change, and are read by {listing(sorted(units), 5)}."
            for output, units in sorted(readers.get(workspace.real_path(module.path), {}).items())
        ]
        return replace(module, notices=(*module.notices, *notices))

    return report._replace(modules=tuple(map(with_notices, report.modules)))


def _changed_outputs(prescan: Prescan, module: Module) -> set[str]:
    """Those of a unit. An empty name stands for all, where its module cannot be read."""
    unit = module.has_changes and _unit(prescan, prescan.workspace.real_path(module.path))
    if not unit:
        return set()
    if unit.why_unknown:
        return {""}
    addresses = (effect.address for effect in module.effects)
    return {each.removeprefix("output.") for each in addresses if each.startswith("output.")}


def _unit(prescan: Prescan, directory: str) -> Unit | None:
    assembly = prescan.assembly(directory)
    return assembly.unit if assembly else None
