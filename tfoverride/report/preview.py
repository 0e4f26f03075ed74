"""The preview of one root module and its children, at one revision or between two."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tfoverride import diagnostics
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.comparison import Impact
from tfoverride.merge.model import Merge
from tfoverride.merge.slots import STATE
from tfoverride.module.address import ADDRESSED_TYPES, TERRAFORM_BLOCK
from tfoverride.options import View
from tfoverride.records import replace
from tfoverride.report.blocks import BlockBuilder, narrowed, state_move
from tfoverride.report.effects import effects, expansions, facts_from
from tfoverride.report.findings import Findings, bare_module
from tfoverride.report.lookup import Found
from tfoverride.report.model import Action, Effect, Module, Report, Severity
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.select import modules_below
from tfoverride.terragrunt.unit import Unit
from tfoverride.wording import listing
from tfoverride.workspace.paths import shown_path

if TYPE_CHECKING:
    from tfoverride.compare.root_change import RootChange


def preview_report(
    analysis: Analysis,
    found: Iterable[diagnostics.Diagnostic],
    view: View,
    only: Sequence[Found] | None,
    change: RootChange | None = None,
) -> Report:
    """The report on what one root's overrides do, or else on what its `change` does.

    `analysis` has the impact of whichever it is. `only` narrows the report to some blocks.
    """
    configuration = analysis.configuration
    if change and change.why_unknown:
        # The list of what was not judged says so.
        found = (each for each in found if each.code != "base-unavailable")
    findings = Findings(configuration, found)
    builder = BlockBuilder(analysis, findings, view, change)
    if change:
        # Only a comparison of two revisions pays for importing their code.
        from tfoverride.report.revisions import edited_modules, input_notices

        root, *children = edited_modules(builder, change, only, view.full)
        on_values = input_notices(change, analysis.impact)
    else:
        root, *children = (_overridden_module(builder, merge, only) for merge in analysis.merges)
        on_values = _unread_notices(analysis.impact)
    if environment := (change.either if change else configuration).setup.environment:
        root = replace(root, environment=environment.name, is_taken_alone=environment.is_inferred)
    blocks = [block for module in (root, *children) for block in module.blocks]

    if configuration.options.values and not (change and change.is_one_sided):
        if notice := _why_no_values(analysis, change):
            root = replace(root, notices=(*root.notices, notice))
        else:
            shown = blocks if view.for_people else None
            records = effects(analysis, analysis.impact.effects, shown, not view.for_people)
            root = replace(
                root,
                notices=(*root.notices, *on_values),
                effects=_chosen(records, only),
                expansions=_chosen(expansions(analysis), only),
                facts_from=facts_from(analysis),
                is_compared=not change.why_unknown if change else configuration.has_overrides,
            )

    told = list(findings.shown.values())
    if only is not None:
        placed = {finding for block in blocks for finding in block.all_findings}
        told = [each for each in told if each in placed or each.severity is Severity.ERROR]
    return Report((root, *children), tuple(told))


def _overridden_module(builder: BlockBuilder, merge: Merge, only: Sequence[Found] | None) -> Module:
    """With its overridden blocks, then the overrides with no base that have an address to go by."""
    with_address = (*ADDRESSED_TYPES, "locals")
    unmatched = [each for each in merge.unmatched_blocks if each.address.type in with_address]
    blocks = []
    for target in merge.overridden + unmatched:
        if only is None:
            blocks.append(builder.block(merge, target))
        elif asked := [found for found in only if found.target is target]:
            blocks.append(narrowed(builder.block(merge, target), asked))
    module = replace(bare_module(merge), blocks=tuple(blocks))
    settings = merge.targets.get(TERRAFORM_BLOCK)
    state = settings.cascades.get(STATE) if settings else None
    if state and state.after and (moved := state_move(state.before, state.after)):
        return replace(module, notices=(f"{moved}: {state.after.at.place}.",))
    return module


def _why_no_values(analysis: Analysis, change: RootChange | None) -> str:
    if change and change.old_problem:
        return f"Values are left out, since the old revision does not load: {change.old_problem}."
    if not (change or analysis.configuration).has_values:
        return "Values are left out until the errors are fixed."
    return ""


def _unread_notices(impact: Impact) -> Iterator[str]:
    """The diff shows that the call of a module changes, and must not pass for all that does."""
    calls = [
        effect
        for effect in impact.effects
        if effect.path[-1][0].type == "module" and effect.action is Action.CHANGED and effect.reason
    ]
    if calls:
        names = listing(dict.fromkeys(f"`{each.block}`" for each in calls), 3)
        yield f"What happens inside {names} is not known. {calls[0].reason}."


def _chosen(found: Iterable[Effect], only: Sequence[Found] | None) -> tuple[Effect, ...]:
    """The effects on the chosen blocks, and those that they cause."""
    if only is None:
        return tuple(found)
    # An effect names its own block as the engine does, and its causes as we print them.
    names = {each.prefix + each.target.address.reference for each in only}
    names |= {each.prefix + str(each.target.address) for each in only}
    return tuple(effect for effect in found if names & {effect.block, *effect.through})


def with_dependents(report: Report, prescan: Prescan, judged: set[str]) -> Report:
    """The report, with a notice on each Terragrunt unit whose outputs reach one not `judged`."""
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

    return replace(report, modules=tuple(map(with_notices, report.modules)))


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
