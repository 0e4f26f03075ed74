"""One module's files as they would be with the override files merged in."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from tfoverride.diagnostics import Diagnostic, error, errors_in
from tfoverride.evaluate.meta_arguments import DEPENDS_ON
from tfoverride.evaluate.references import entry_references, named_block
from tfoverride.merge.model import Merge, Outcome, Target
from tfoverride.merge.rules.resources import lost_to_enabled
from tfoverride.module.address import address_of
from tfoverride.module.load import ConfigFile
from tfoverride.rewrite.annotate import comment_removals
from tfoverride.rewrite.block_edits import BlockEdit, Part, draft_module
from tfoverride.rewrite.body_context import BodyContext
from tfoverride.rewrite.edits import TextEdit, apply, newline_of
from tfoverride.rewrite.errors import MergeError
from tfoverride.rewrite.json_blocks import edited_json, json_file
from tfoverride.rewrite.json_values import suits_json
from tfoverride.rewrite.native import NativeWriter, NotNative
from tfoverride.rewrite.splice import splice
from tfoverride.source import BOM
from tfoverride.syntax.body import Argument, Block

_SCHEMA_HELP = "pass `--schema` with the output of `terraform providers schema -json`"


class Flat(NamedTuple):
    """`texts` is by file name. `notes` tells what had to be assumed, or was moved."""

    texts: dict[str, str]
    notes: list[str]


def flatten(merge: Merge, origins: bool = False) -> Flat:
    """Every ordinary file under its own name, and one more for blocks that fit in none of them."""
    flat = Flat({}, _checked(merge))
    drafts = draft_module(merge)
    native_name, json_name = _spare_names(merge)
    in_json = {draft for draft in drafts if _goes_in_json(draft, flat.notes)}
    moving = [d for d in drafts if d.is_new or (d in in_json) != bool(d.block.json)]
    for file in merge.module.base_files:
        own = [d for d in drafts if not d.is_new and d.block.source is file.source]
        if not file.source.is_json:
            edits = [_pointer(draft.block, json_name) for draft in own if draft in in_json]
            staying = [draft for draft in own if draft not in in_json]
            text = _spliced(file, staying, NativeWriter(origins=origins), edits)
        elif own:
            text = edited_json(file.source, {d.block: d if d in in_json else None for d in own})
        else:
            text = file.source.text
        flat.texts[file.name] = text
    if moved := [draft for draft in moving if draft in in_json]:
        flat.texts[json_name] = json_file(moved)
    moved = [draft for draft in moving if draft not in in_json]
    if moved or not flat.texts:
        flat.texts[native_name] = _blocks(moved, NativeWriter(origins=origins))
    return flat


def as_hcl(merge: Merge, origins: bool = False) -> Flat:
    """Every file in the native syntax, to be read. Added blocks are under their override file."""
    flat = Flat({}, _checked(merge))
    writer = NativeWriter(origins=origins, lenient=True)
    drafts = draft_module(merge)
    for file in merge.module.files:
        own = [draft for draft in drafts if draft.block.source is file.source]
        if file.is_override:
            text = _blocks(own, writer)
        elif file.source.is_json:
            changed = {draft.block: draft for draft in own}
            top = BodyContext(merge.module.grammar)
            blocks = [
                item for item in file.items if isinstance(item, Block) and not item.is_empty_json
            ]
            text = _blocks([changed.get(b) or _unchanged(b, top, merge) for b in blocks], writer)
        else:
            text = _spliced(file, own, writer, []).removeprefix(BOM)
        if text.strip():
            flat.texts[file.name] = text if text.endswith("\n") else text + newline_of(text)
    return flat


def _unchanged(block: Block, top: BodyContext, merge: Merge) -> BlockEdit:
    target = merge.targets.get(address_of(block))
    return BlockEdit(block, top.inside(block)._replace(schema=target.schema if target else None))


def _checked(merge: Merge) -> list[str]:
    """Refuse a merge that failed, or that rests on a guess. Returns the doubts that remain."""
    errors = errors_in(merge.diagnostics)
    notes = []
    for target in merge.overridden:
        for cascade in target.cascades.values():
            for decision in (decision for decision in cascade.decisions if decision.uncertain):
                at, doubt = decision.entry.at, f"`{cascade.name}`: {decision.reason}"
                if decision.outcome is Outcome.IGNORED:
                    notes.append(f"{at.place}: left out {doubt}")
                else:
                    message = f"only the provider's schema tells what becomes of {doubt}"
                    errors.append(error(decision.rule, message, at, help=_SCHEMA_HELP))
        errors += _keyless_references(target, merge)
    if errors:
        raise MergeError(errors)
    return notes


def _keyless_references(target: Target, merge: Merge) -> Iterator[Diagnostic]:
    """OpenTofu gives these an empty map, which no single block with an instance does."""
    for user in merge.targets.values() if lost_to_enabled(target) else ():
        for slot, entry in user.settings().items():
            for reference in entry_references(user, slot, entry) if slot != DEPENDS_ON else ():
                if (named := named_block(reference)) and named[0] == target.address:
                    message = (
                        f"`{target.address.reference}` cannot be written as one block: with both "
                        "`enabled` and `for_each`, references to it find no instance"
                    )
                    yield error("lifecycle-enabled", message, reference.span, help="keep only one")


def _spare_names(merge: Merge) -> tuple[str, str]:
    """Names that no file has, and that no `.tofu` file would hide."""
    listing = merge.module.listing
    names = [*(file.name for file in listing.files), *listing.hidden_by, *listing.unread]
    taken = {name.lower().partition(".")[0] for name in names}
    stems = (f"merged{number if number > 1 else ''}" for number in count(1))
    stem = next(stem for stem in stems if stem not in taken)
    return f"{stem}.tf", f"{stem}.tf.json"


def _goes_in_json(draft: BlockEdit, notes: list[str]) -> bool:
    """A block stays in the syntax of its base if that can say it exactly."""
    doubts = list(_json_doubts(draft.body, draft.place, draft.block.type == "locals"))
    if draft.block.json and not draft.is_new and not doubts:
        return True
    try:
        NativeWriter().block(draft)
    except NotNative:
        notes += (
            f"{block.header.place}: wrote `{block.type}` as JSON, which is wrong if the provider "
            "also takes it as an argument; `--schema` would avoid that"
            for block in doubts
            if isinstance(block, Block)
        )
        return True
    return False


def _json_doubts(parts: list[Part], place: BodyContext, is_unplanned: bool) -> Iterator[Part]:
    """Native items that JSON might not say as well."""
    for part in parts:
        if isinstance(part, BlockEdit):
            yield from _json_doubts(part.body, part.place, is_unplanned)
        elif part.json or is_unplanned:
            continue
        elif isinstance(part, Argument):
            if not suits_json(part.expr, place.kind(part)):
                yield part
        else:
            # Where a provider takes both spellings, the engines read JSON as the argument.
            inner = place.inside(part)
            if part.type not in place.grammar.blocks and inner.schema is None:
                yield part
            yield from _json_doubts(list(part.body), inner, is_unplanned)


def _pointer(block: Block, name: str) -> TextEdit:
    header = " ".join((block.type, *block.labels))
    return TextEdit(block.start, block.end, f"/* {header} is in {name}. */")


def _spliced(
    file: ConfigFile, drafts: list[BlockEdit], writer: NativeWriter, edits: list[TextEdit]
) -> str:
    writer = writer._replace(newline=newline_of(file.source.text))
    edits = [*edits, *(edit for draft in drafts for edit in splice(draft, writer))]
    # The comments of `annotate` would name files that are gone.
    stale = comment_removals(file)
    edits += [c for c in stale if not any(e.start < c.end and c.start < e.end for e in edits)]
    return apply(file.source.text, edits)


def _blocks(drafts: list[BlockEdit], writer: NativeWriter) -> str:
    return "\n".join(f"{writer.block(draft)}\n" for draft in drafts)
