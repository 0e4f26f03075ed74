"""The report on one root at two revisions: what was in effect then, and what is now."""

from collections.abc import Iterable, Iterator, Sequence

from tfoverride import diagnostics
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.comparison import Impact
from tfoverride.compare.edits import EditedBlock, ModuleEdits, SettingEdit
from tfoverride.compare.masking import MaskedEdit
from tfoverride.compare.other_blocks import other_edited_blocks
from tfoverride.compare.root_change import RootChange
from tfoverride.merge.model import Cascade, SlotChange, Target
from tfoverride.merge.slots import STATE, Entry, Slot, meta_slot
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.options import View
from tfoverride.report import redact
from tfoverride.report.blocks import layer_of, parent_headers, verdicts
from tfoverride.report.consequences import state_store
from tfoverride.report.effects import effects, expansions
from tfoverride.report.findings import Findings, bare_module
from tfoverride.report.lookup import Found
from tfoverride.report.model import (
    Block,
    Existence,
    HiddenEdit,
    Layer,
    Module,
    Report,
    Setting,
)
from tfoverride.report.preview import narrowed
from tfoverride.secrets.redactor import Redactor
from tfoverride.syntax.write import block_header
from tfoverride.wording import listing


def change_report(
    change: RootChange,
    impact: Impact | None,
    found: Iterable[diagnostics.Diagnostic],
    view: View,
    only: Sequence[Found] | None,
) -> Report:
    """`impact` is None where the values were not compared. `only` narrows it to some blocks."""
    findings = Findings(change.new, found)
    builder = _Builder(change, findings, view)
    edits = {module.new: module for module in change.modules}
    modules = []
    for merge in change.new.merges:
        module = bare_module(merge)
        if merge in edits:
            blocks = tuple(builder.blocks(edits[merge], only))
            notices = tuple(_notices(edits[merge])) if only is None else ()
            module = module._replace(blocks=blocks, notices=notices, has_other_edits=bool(notices))
        modules.append(module)
    modules[0] = _as_root(modules[0], change, impact, view)
    report = Report(tuple(modules), tuple(findings.shown.values()))
    if only is None:
        return report
    report = narrowed(report, only)
    return report._replace(modules=tuple(map(_without_kept_blocks, report.modules)))


def _as_root(module: Module, change: RootChange, impact: Impact | None, view: View) -> Module:
    if change.old_problem is None and not change.old.root.module.files:
        module = module._replace(existence=Existence.ADDED)
    elif not change.new.root.module.files:
        module = module._replace(existence=Existence.REMOVED)
    if submodules := listing(change.absent_submodules):
        notice = (
            f"The change moves the submodule {submodules}, which is not checked out, so that is "
            "left out; run `git submodule update --init`."
        )
        module = module._replace(notices=(*module.notices, notice), has_other_edits=True)
    if impact is not None:
        analysis = Analysis(change.new, impact)
        return module._replace(
            effects=effects(analysis, view.for_people, view.full),
            expansions=expansions(analysis),
            is_compared=True,
        )
    if not change.new.options.values:
        return module
    if change.old_problem:
        notice = f"Values are left out, since the old revision does not load: {change.old_problem}."
    else:
        notice = "Values are left out until the errors are fixed."
    return module._replace(notices=(*module.notices, notice))


def _without_kept_blocks(module: Module) -> Module:
    """After `--only` has named a setting, a block may have no edit left."""
    blocks = [
        block
        for block in module.blocks
        if block.existence is not Existence.BOTH
        or any(setting.change is not SlotChange.KEPT for setting in block.settings)
    ]
    return module._replace(blocks=tuple(blocks))


def _notices(module: ModuleEdits) -> Iterator[str]:
    if not (module.old.module.files and module.new.module.files):
        return
    settings = module.blocks.get(TERRAFORM_BLOCK)
    state = settings.settings.get(STATE) if settings else None
    if state and state_store(state.before) != state_store(state.after):
        yield f"State goes to {state_store(state.after)}, and not to {state_store(state.before)}."
    providers = [
        f"`{block.address}`"
        for block in module.blocks.values()
        if block.address.type == "provider" and block.old and block.new and block.is_changed
    ]
    if providers:
        yield f"What the edit of {listing(providers, 4)} does to resources is not worked out."
    others = other_edited_blocks(module.old, module.new)
    if places := [f"`{block.type}` at {block.header.place}" for block in others]:
        yield f"Blocks with no address also differ: {listing(places, 4)}."


class _Builder:
    """Builds the records of the edited blocks of one root and its children."""

    def __init__(self, change: RootChange, findings: Findings, view: View) -> None:
        self._old = change.old.redactor
        self._new = change.new.redactor
        self._findings = findings
        self._view = view
        self._masked = {(edit.target, edit.slot): edit for edit in change.masked if edit.is_direct}

    def blocks(self, module: ModuleEdits, only: Sequence[Found] | None) -> Iterator[Block]:
        for edit in module.blocks.values():
            if only is not None and not any(f.target in (edit.old, edit.new) for f in only):
                continue
            if edit.is_changed or any((edit.new, slot) in self._masked for slot in edit.settings):
                yield self._block(edit)

    def _block(self, edit: EditedBlock) -> Block:
        target = edit.new or edit.old
        assert target
        existence = Existence.BOTH
        if edit.old is None:
            existence = Existence.ADDED
        elif edit.new is None:
            existence = Existence.REMOVED
        settings = [self._setting(target, *each) for each in edit.settings.items()]
        return Block(
            address=str(edit.address),
            base=redact.place(target.bases[0].header) if target.bases else None,
            override_files=tuple(dict.fromkeys(block.source.path for block in target.overrides)),
            settings=tuple(settings),
            header=block_header(target.first_block),
            findings=(),
            existence=existence,
        )

    def _setting(self, target: Target, slot: Slot, edit: SettingEdit) -> Setting:
        cascade = edit.new or edit.old
        assert cascade
        masked = self._masked.get((target, slot))
        change = SlotChange.MASKED if masked else _change(edit)
        is_shown = change is not SlotChange.KEPT
        old = self._layers(self._old, edit.old, is_shown)
        new = self._layers(self._new, edit.new, is_shown)
        found = []
        if is_shown and edit.new:
            for verdict in verdicts(edit.new):
                found += self._findings.within(verdict.entry)
        after = _layer(new, edit.after)
        return Setting(
            name=cascade.name,
            change=change,
            rule=after.rule if after else None,
            before=_layer(old, edit.before),
            after=after,
            layers=tuple(new.values()),
            lost=(),
            converted=None,
            parents=parent_headers(cascade),
            remarks=(),
            findings=self._findings.pick(found),
            is_overridden=bool(edit.after and edit.after.layer),
            hidden_edit=_hidden_edit(masked, old, new),
            is_documentation=slot == meta_slot("description"),
        )

    def _layers(
        self, redactor: Redactor, cascade: Cascade | None, is_shown: bool
    ) -> dict[int, Layer]:
        """By the identity of their entries."""
        if cascade is None:
            return {}
        with_snippets = (is_shown or self._view.full) and self._view.for_people
        return {
            id(verdict.entry): layer_of(redactor, cascade, verdict, with_snippets)
            for verdict in verdicts(cascade)
        }


def _layer(layers: dict[int, Layer], entry: Entry | None) -> Layer | None:
    return layers.get(id(entry))


def _hidden_edit(
    masked: MaskedEdit | None, old: dict[int, Layer], new: dict[int, Layer]
) -> HiddenEdit | None:
    if masked is None:
        return None
    return HiddenEdit(_layer(old, masked.old), _layer(new, masked.new), redact.place(masked.at))


def _change(edit: SettingEdit) -> SlotChange:
    if not edit.is_changed:
        return SlotChange.KEPT
    if edit.before is None:
        return SlotChange.ADDED
    if edit.after is None:
        return SlotChange.REMOVED
    return SlotChange.REPLACED
