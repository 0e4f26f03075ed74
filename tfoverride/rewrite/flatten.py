"""One module as it would be with the override files merged in: as files, or as a dictionary."""

from collections.abc import Iterator
from itertools import chain, count
from typing import Any, NamedTuple

from tfoverride.diagnostics import Diagnostic, error, errors_in
from tfoverride.errors import UsageError
from tfoverride.evaluate.meta_arguments import DEPENDS_ON
from tfoverride.facts.references import entry_references, named_block
from tfoverride.merge.model import Merge, Outcome, Target
from tfoverride.merge.rules.resources import lost_to_enabled
from tfoverride.module.load import ConfigFile
from tfoverride.records import replace
from tfoverride.rewrite.annotate import annotate
from tfoverride.rewrite.block_edits import BaseEdits, BlockEdit, BodyContext, Part, declared
from tfoverride.rewrite.comments import CarriedComments, CommentIndex
from tfoverride.rewrite.edits import TextEdit, apply, newline_of
from tfoverride.rewrite.errors import MergeError
from tfoverride.rewrite.json import edited_json, json_file, suits_json
from tfoverride.rewrite.native import NativeWriter, NotNative
from tfoverride.source import BOM, Source, Span
from tfoverride.syntax.body import Argument, Block

_SCHEMA_HELP = "pass `--schema` with the output of `terraform providers schema -json`"


class FlatModule(NamedTuple):
    """The text of each file by its name, and notes on what had to be assumed or left out."""

    texts: dict[str, str]
    notes: list[str]


def flatten(merge: Merge, origins: bool = False) -> FlatModule:
    """Every base file under its own name, and a new one for blocks that fit in none of them."""
    notes = _require_certain(merge)
    comments = CarriedComments(merge.module, origins)
    edits = BaseEdits(merge, comments).changed
    writer = NativeWriter(comments)
    native_name, json_name = _spare_names(merge)
    in_json = {edit for edit in edits if _goes_in_json(edit, writer, notes)}
    for edit in in_json:
        edit.gained.inside += _comments_of_settings(edit, comments)
    by_source = _by_source(edits)

    texts = {}
    for file in merge.module.base_files:
        own = by_source.get(file.source, [])
        if file.source.is_json:
            bodies = {edit.block: edit if edit in in_json else None for edit in own}
            texts[file.name] = edited_json(file.source, bodies)
        else:
            pointers = [_pointer(edit.block, json_name) for edit in own if edit in in_json]
            staying = [edit for edit in own if edit not in in_json]
            texts[file.name] = _spliced(file, staying, writer, pointers)
    homeless = [edit for edit in edits if edit.is_new or bool(edit.block.json) != (edit in in_json)]
    if to_json := [edit for edit in homeless if edit in in_json]:
        texts[json_name] = json_file(to_json)
    to_native = [edit for edit in homeless if edit not in in_json]
    unplaced = [c for file in merge.module.override_files for c in comments[file.source].inside]
    # A directory with no configuration file at all would not be a module.
    if to_native or unplaced or not texts:
        texts[native_name] = _native_file(unplaced, to_native, writer)
    return FlatModule(texts, notes)


def as_hcl(merge: Merge, origins: bool = False) -> FlatModule:
    """Every file in the native syntax, to be read. Added blocks are under their override file."""
    notes = _require_certain(merge, is_for_reading=True)
    comments = CarriedComments(merge.module, origins)
    writer = NativeWriter(comments, lenient=True)
    edits = BaseEdits(merge, comments)
    by_source = _by_source(edits.changed)
    texts = {}
    for file in merge.module.files:
        own = by_source.get(file.source, [])
        if file.is_override:
            text = _native_file(comments[file.source].inside, own, writer)
        elif file.source.is_json:
            own = [edits.of(block) for block in declared(file.items) if isinstance(block, Block)]
            text = _native_file(comments[file.source].inside, own, writer)
            text += "".join(_unknown_blocks(file, notes))
        else:
            text = _spliced(file, own, writer, []).removeprefix(BOM)
        if text.strip():
            texts[file.name] = text if text.endswith("\n") else text + newline_of(text)
    return FlatModule(texts, notes)


def _unknown_blocks(file: ConfigFile, notes: list[str]) -> Iterator[str]:
    """A comment for each top-level JSON key that only a newer engine can split into labels."""
    for item, path in file.unknown_items:
        if not path:
            notes.append(f"{item.header.place}: `{item.name}` is unknown, so it stays in JSON")
            yield from (f"# {line}\n" for line in item.span.text.splitlines())


def _by_source(edits: list[BlockEdit]) -> dict[Source, list[BlockEdit]]:
    """The edits of each file. That of a new block is under the override file that adds it."""
    grouped: dict[Source, list[BlockEdit]] = {}
    for edit in edits:
        grouped.setdefault(edit.block.source, []).append(edit)
    return grouped


def _require_certain(merge: Merge, is_for_reading: bool = False) -> list[str]:
    """Refuse a merge that failed, or that rests on a guess. Returns notes on lesser doubts."""
    errors = errors_in(merge.diagnostics)
    notes = []
    for target in merge.overridden:
        for cascade in target.cascades.values():
            for decision in cascade.decisions:
                if not decision.uncertain:
                    continue
                at = decision.entry.at
                doubt = f"`{cascade.name}`: {decision.reason}"
                if is_for_reading and decision.outcome is Outcome.IGNORED:
                    notes.append(f"{at.place}: left out {doubt}")
                else:
                    message = f"only the provider's schema tells what becomes of {doubt}"
                    errors.append(error(decision.rule, message, at, help=_SCHEMA_HELP))
        errors += _keyless_references(target, merge)
    if errors:
        raise MergeError(errors)
    return notes


def _keyless_references(target: Target, merge: Merge) -> Iterator[Diagnostic]:
    """An error for each reference to a block that has both `enabled` and `for_each`.

    OpenTofu gives such a reference an empty map, which no single block with an instance does.
    """
    if not lost_to_enabled(target):
        return
    message = (
        f"`{target.address.reference}` cannot be written as one block: with both "
        "`enabled` and `for_each`, references to it find no instance"
    )
    for user in merge.targets.values():
        for slot, entry in user.settings().items():
            if slot == DEPENDS_ON:
                continue
            for reference in entry_references(user, slot, entry):
                named = named_block(reference)
                if named and named[0] == target.address:
                    yield error("lifecycle-enabled", message, reference.span, help="keep only one")


def _spare_names(merge: Merge) -> tuple[str, str]:
    """A native and a JSON file name that no file has, and that no `.tofu` file would hide."""
    listing = merge.module.listing
    names = [*(file.name for file in listing.files), *listing.hidden_by, *listing.unread]
    taken = {name.lower().partition(".")[0] for name in names}
    stems = chain(["merged"], (f"merged{number}" for number in count(2)))
    stem = next(stem for stem in stems if stem not in taken)
    return f"{stem}.tf", f"{stem}.tf.json"


def _goes_in_json(edit: BlockEdit, writer: NativeWriter, notes: list[str]) -> bool:
    """A block stays in the syntax of its base if that can say it exactly."""
    doubts = []
    # What JSON spoils is how a plan prints an expression, and no plan prints a local's.
    if edit.block.type != "locals":
        doubts = list(_json_doubts(edit.body, edit.context))
    if edit.block.json and not edit.is_new and not doubts:
        return True
    try:
        writer.block(edit)
    except NotNative:
        notes += (
            f"{block.header.place}: wrote `{block.type}` as JSON, which is wrong if the provider "
            "also takes it as an argument; `--schema` would avoid that"
            for block in doubts
            if isinstance(block, Block)
        )
        return True
    return False


def _json_doubts(parts: list[Part], context: BodyContext) -> Iterator[Part]:
    """Native items that JSON might not say as well."""
    for part in parts:
        if isinstance(part, BlockEdit):
            yield from _json_doubts(part.body, part.context)
        elif part.json:
            continue
        elif isinstance(part, Argument):
            if not suits_json(part.expr, context.grammar.kind_of(part.name)):
                yield part
        else:
            # Where a provider takes both spellings, the engines read JSON as the argument.
            inner = context.inside(part)
            if part.type not in context.grammar.blocks and inner.schema is None:
                yield part
            yield from _json_doubts(list(part.body), inner)


def _comments_of_settings(edit: BlockEdit, comments: CommentIndex) -> Iterator[Span]:
    """JSON has comments only for whole blocks, so those of the settings are gathered there."""
    if not (edit.is_new or edit.block.json):
        yield from comments[edit.block].inside
    for part in edit.body:
        if isinstance(part, BlockEdit):
            yield from _comments_of_settings(part, comments)
        elif part.json:
            yield from comments[part].above
        else:
            yield from comments.within(part)


def _pointer(block: Block, name: str) -> TextEdit:
    """Replaces a block that moves to another file with a comment that says where."""
    header = " ".join((block.type, *block.labels))
    return TextEdit(block.start, block.end, f"/* {header} is in {name}. */")


def _spliced(
    file: ConfigFile, edits: list[BlockEdit], writer: NativeWriter, pointers: list[TextEdit]
) -> str:
    """The text of a native base file once its blocks are edited."""
    writer = replace(writer, newline=newline_of(file.source.text))
    changes = list(pointers)
    for edit in edits:
        changes += writer.splice(edit)
    # The comments of `annotate` would name files that are gone. One that stands inside text that
    # is replaced goes with that text.
    removals = [
        removal
        for removal in annotate(file, {}).changes
        if not any(removal.overlaps(change) for change in changes)
    ]
    return apply(file.source.text, changes + removals)


def _native_file(heading: list[Span], edits: list[BlockEdit], writer: NativeWriter) -> str:
    paragraphs = [writer.lines(heading), *(f"{writer.block(edit)}\n" for edit in edits)]
    return "\n".join(filter(None, paragraphs))


def merged_dictionary(texts: dict[str, str]) -> dict[str, Any]:
    """What `hcl2.load` gives for the texts of `as_hcl` as one file. Nothing is masked."""
    import hcl2

    # `hcl2.load` is given a file in text mode, which has no CRLF.
    texts = {name: text.replace("\r\n", "\n") for name, text in texts.items()}
    try:
        return dict(hcl2.loads("".join(texts.values())))
    except Exception as problem:  # It raises the errors of its parser library, and others.
        # Its own message quotes the source, which may hold a secret.
        location = _location(getattr(problem, "line", None), texts)
        raise UsageError(
            f"python-hcl2 cannot read {location} ({type(problem).__name__}), though the engines "
            "can; spell that part another way, or use `tfoverride.analyse`"
        ) from None


def _location(line: object, texts: dict[str, str]) -> str:
    """A line of the joined texts, told as a line of one of them."""
    if isinstance(line, int) and line > 0:
        for name, text in texts.items():
            if line <= text.count("\n"):
                return f"line {line} of {name}, as `tfoverride merge` prints it"
            line -= text.count("\n")
    return "the merged module"
