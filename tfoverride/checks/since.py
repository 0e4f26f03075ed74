"""Findings about a change, which only a comparison of two revisions can make.

In their examples, `HEAD:NAME` is a file as it was last committed.
"""

from collections.abc import Iterator, Sequence
from posixpath import commonprefix

from tfoverride.checks.definition import Finding, check, in_gone_text
from tfoverride.checks.notes import guards_turned_off
from tfoverride.compare.edits import ModuleEdits, SettingEdit
from tfoverride.compare.masking import MaskedEdit, PartEdit, Sharers
from tfoverride.compare.root_change import RootChange
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.calls import UnreadModule
from tfoverride.evaluate.failures import FailureKind
from tfoverride.facts.lifecycle import lifecycle_of
from tfoverride.merge.model import Side, SlotChange
from tfoverride.merge.slots import STATE, Entry, Slot
from tfoverride.merge.sources import module_source
from tfoverride.module.address import Address
from tfoverride.secrets.redactor import Redactor
from tfoverride.source import Source
from tfoverride.syntax.parts import Part
from tfoverride.wording import listing

_MOST_LABELS = 4
_MOST_PARTS = 12
_SHORT_VALUE = 40


def setting_name(address: Address, slot: Slot) -> str:
    """A setting as a person would ask `explain` for it."""
    if address.type == "locals" or (address.type == "variable" and slot.name == "value"):
        return str(address)
    return f"{address.reference}.{slot.name}"


@check("masked-edit", Severity.WARNING)
def masked_edit(change: RootChange) -> Iterator[Finding]:
    """An edit has no effect, because an override that was not edited replaces it.

    The edit may also be of a variable or a local that only such settings use. `check --since`
    and the hooks report it. If the override is meant to hold its value whatever the base says,
    put `# tfoverride:ignore masked-edit` above it.

    HEAD:main.tf:
        resource "aws_db_instance" "main" { engine_version = "15.4" }
    main.tf:
        resource "aws_db_instance" "main" { engine_version = "15.7" }
    HEAD:override.tf:
        resource "aws_db_instance" "main" { engine_version = "14.9" }
    override.tf:
        resource "aws_db_instance" "main" { engine_version = "14.9" }
    """
    for edit, sharers in zip(change.masked, change.sharers, strict=True):
        overrides = [entry for use in edit.overridden if (entry := use.entry)]
        message = f"{_edit_in_words(change, edit)} {_where_it_fails(edit, sharers)}: "
        message += _cause(change, edit, overrides)
        if sharers.reached:
            message += f"; it reaches {_modules(sharers.reached)}"
        if sharers.missed:
            message += f"; it also misses {_modules(sharers.missed)}"
        also = [Label(entry.at, "this stays in effect") for entry in overrides[:_MOST_LABELS]]
        if edit.new and edit.new.at.line != edit.at.line:
            also.append(Label(edit.new.at, "replaced whole"))
        help = (
            "make the same edit in the override, or mark the override as deliberate with "
            "`# tfoverride:ignore masked-edit`"
        )
        at = Label(edit.at, "edited, with no effect")
        yield Finding(message, at, tuple(also), help)


def _edit_in_words(change: RootChange, edit: MaskedEdit) -> str:
    """Such as: the edit of `aws_vpc.main.tags` (Owner from "a" to "b"; adds Stage)."""
    subject = f"the edit of `{setting_name(edit.target.address, edit.slot)}`"
    replaced = []
    by_verb: dict[str, list[str]] = {"adds": [], "changes": [], "removes": []}
    inside = _shared_parent(edit.parts)
    for part in edit.parts:
        # The first name is the setting's own.
        name = ".".join(part.path[1 + len(inside) :])
        old = _short_text(change.old.redactor, part.old)
        new = _short_text(change.new.redactor, part.new)
        if old and new and old != new:
            replaced.append(f"{name} from {old} to {new}".lstrip())
        elif not part.old:
            by_verb["adds"].append(name or new or "it")
        elif not part.new:
            by_verb["removes"].append(name or "it")
        elif name:
            by_verb["changes"].append(name)
    clauses = [listing(replaced, _MOST_PARTS)] if replaced else []
    clauses += [f"{verb} {listing(names, _MOST_PARTS)}" for verb, names in by_verb.items() if names]
    if not clauses:
        return subject
    where = f"in {'.'.join(inside)}: " if inside else ""
    return f"{subject} ({where}{'; '.join(clauses)})"


def _shared_parent(parts: Sequence[PartEdit]) -> Sequence[str]:
    """The names that lead from the setting to the block that holds all of several parts."""
    return commonprefix([part.path[1:-1] for part in parts]) if len(parts) > 1 else ()


def _modules(paths: Sequence[str]) -> str:
    return listing("the module in this directory" if path == "." else path for path in paths)


def _short_text(redactor: Redactor, parts: Sequence[Part]) -> str | None:
    if len(parts) != 1 or parts[0].expr is None:
        return None
    return _if_short(redactor.text(parts[0].expr.span))


def _if_short(text: str) -> str | None:
    return text if len(text) <= _SHORT_VALUE and "\n" not in text else None


def _where_it_fails(edit: MaskedEdit, sharers: Sharers) -> str:
    directory = edit.merge.module.name
    if directory != ".":
        return f"does not reach {directory}"
    return "does not reach this module" if sharers.reached else "has no effect"


def _cause(change: RootChange, edit: MaskedEdit, overrides: Sequence[Entry]) -> str:
    places = listing(dict.fromkeys(entry.at.place for entry in overrides), _MOST_LABELS)
    argument = overrides[0].argument if len(overrides) == 1 else None
    stays = _if_short(change.new.redactor.text(argument.expr.span)) if argument else None
    ending = f" with {stays}" if stays else ""
    if edit.is_direct:
        return f"{places} replaces it{ending}"
    names = [f"`{setting_name(use.target.address, use.slot)}`" for use in edit.overridden]
    return f"it feeds only {listing(names, _MOST_LABELS)}, which {places} replaces{ending}"


@check("redundant-override", Severity.NOTE)
def caught_up(change: RootChange) -> Iterator[Finding]:
    for module in change.modules:
        for address, slot, setting in _settings(module):
            old, new = setting.old, setting.new
            if not (old and new and new.before and new.after) or setting.is_changed:
                continue
            if new.change is SlotChange.RESTATED and old.is_changed and not new.shadowed:
                yield Finding(
                    f"the base has caught up with this override of `{setting_name(address, slot)}`",
                    Label(new.after.at, "no longer changes anything"),
                    (Label(new.before.at, "now says the same"),),
                    "remove it, or it will hide the next edit of the base",
                )


@check("override-removed", Severity.NOTE)
def override_removed(change: RootChange) -> Iterator[Finding]:
    """An override file was deleted or renamed, so the base decides its settings again.

    `check --since --notes` and the hooks report it. A backend is named first, since state then
    goes elsewhere.

    HEAD:main.tf:
        locals { size = 1 }
    main.tf:
        locals { size = 1 }
    HEAD:override.tf:
        locals { size = 2 }
    """
    for module in change.modules:
        remaining = {file.name for file in module.new.module.override_files}
        for file in module.old.module.override_files:
            if file.name not in remaining and (returned := _handed_back(module, file.source)):
                names = [name for name, _ in returned]
                labels = [Label(entry.at, "in effect again") for _, entry in returned if entry]
                yield Finding(
                    f"{file.name} no longer overrides, so the base decides {listing(names)} again",
                    in_gone_text(file.source.path),
                    tuple(labels[:_MOST_LABELS]),
                    f"`tfoverride preview {change.new.setup.name} --since HEAD` shows the result",
                )


def _handed_back(module: ModuleEdits, source: Source) -> list[tuple[str, Entry | None]]:
    """Each setting that this override file decided, with what the base has for it."""
    returned: list[tuple[str, Entry | None]] = []
    for address, slot, setting in _settings(module):
        if not (setting.is_changed and setting.before and setting.before.items[0].source is source):
            continue
        if setting.after and setting.after.layer:
            continue
        # An override may have been the only `terraform` block, or the only default provider.
        old = module.blocks[address].old
        if module.blocks[address].new is None and old and old.bases:
            continue
        if slot == STATE:
            returned.insert(0, ("the backend", setting.after))
        else:
            returned.append((f"`{setting_name(address, slot)}`", setting.after))
    return returned


@check(FailureKind.MODULE.value, Severity.ERROR)
def deleted_child(change: RootChange) -> Iterator[Finding]:
    # A call of a module that the change deletes fails, whether or not an override bears on it.
    new = change.new
    gone = {merge.directory for merge in change.old.merges}
    gone -= {merge.directory for merge in new.merges}
    if not (gone and new.has_values):
        return
    for call in new.after.root.descendants():
        for block in call.merge.of_type("module"):
            source = module_source(block)
            if source and new.project.local_directory(call.merge.directory, source) in gone:
                child = call.child(block)
                if isinstance(child, UnreadModule) and (failure := child.failure):
                    yield Finding(failure.message, Label(failure.span), help=failure.help)


@check("guard-off", Severity.NOTE)
def guard_edited_off(change: RootChange) -> Iterator[Finding]:
    help = "restore it, unless that is meant"
    for module in change.modules:
        for block in module.blocks.values():
            if block.old and block.new:
                yield from guards_turned_off(block.old, Side.AFTER, block.new, help)


@check("stale-ignore-changes", Severity.NOTE)
def stale_ignore_changes(change: RootChange) -> Iterator[Finding]:
    """A change removes an argument, and an override's `ignore_changes` still names it.

    If the argument goes because the provider has dropped it, the engine refuses the override.
    Nothing is noted where the provider is known to have the argument still.

    HEAD:main.tf:
        resource "example_board" "team" { legacy_acl = "open" }
    main.tf:
        resource "example_board" "team" {}
    override.tf:
        resource "example_board" "team" {
          lifecycle { ignore_changes = [legacy_acl] }
        }
    """
    for module in change.modules:
        for address, slot, setting in _settings(module):
            block = module.blocks[address].new
            if block is None or slot.is_meta or setting.after or not setting.before:
                continue
            if block.known_schema and block.known_schema.knows(slot.name):
                continue
            for path, at in lifecycle_of(block).ignore_changes:
                if path[:1] == slot.path and not at.in_file.source.is_ordinary:
                    yield Finding(
                        f"this change removes `{setting_name(address, slot)}`, and an override's "
                        "`ignore_changes` still names it",
                        Label(at, "no longer set"),
                        help="take it out: a plan fails if the provider has dropped the argument",
                    )


def _settings(module: ModuleEdits) -> Iterator[tuple[Address, Slot, SettingEdit]]:
    for block in module.blocks.values():
        for slot, setting in block.settings.items():
            yield block.address, slot, setting
