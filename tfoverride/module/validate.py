"""What an engine refuses in one file, before any merge."""

from collections.abc import Iterator
from itertools import pairwise

from tfoverride.diagnostics import Diagnostic, Label, error
from tfoverride.module.argument_kinds import CODE, check_argument
from tfoverride.module.grammar import ESCAPE, ArgumentKind, BlockSchema
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.scanner import name_end
from tfoverride.wording import count, did_you_mean

Fault = tuple[Item, Diagnostic]

BLOCK_CODE = "invalid-block"
_NAMED = ("resource", "data", "ephemeral", "action", "module", "variable", "output", "check")
_RESERVED_VARIABLES = (
    "count depends_on for_each lifecycle locals provider providers source version _"
)


def file_faults(items: list[Item], grammar: BlockSchema) -> Iterator[Fault]:
    yield from _body_faults(items, grammar, "at the top level of a file", is_top=True)
    for item in items:
        if isinstance(item, Block) and item.type in _NAMED and item.type in grammar.blocks:
            yield from _name_faults(item)
            yield from _combination_faults(item)
        elif isinstance(item, Block) and item.type == "locals":
            yield from _unexpected_blocks(item)


def missing_argument(block: Block, name: str) -> Diagnostic:
    subject = " ".join([block.type, *(f'"{label}"' for label in block.labels)])
    message = f"Missing required argument: `{subject}` has no `{name}`"
    return error(CODE, message, block.header, help=f"set `{name}`")


def unsupported(item: Item, where: str, arguments: list[str], blocks: list[str]) -> Diagnostic:
    name = item.name
    if isinstance(item, Argument):
        code, summary = CODE, "Unsupported argument"
        other = f"it is a block: write `{name} {{ ... }}`" if name in blocks else ""
    else:
        code, summary = BLOCK_CODE, "Unsupported block type"
        other = f"it is an argument: write `{name} = ...`" if name in arguments else ""
    help = other or did_you_mean(name, arguments + blocks, "remove it, or check the `--engine`")
    return error(code, f"{summary}: `{name}` is not expected {where}", item.header, help=help)


def _body_faults(
    items: list[Item], grammar: BlockSchema, where: str, is_top: bool
) -> Iterator[Fault]:
    first_of: dict[str, Block] = {}
    for item in items:
        if isinstance(item, Argument):
            if kind := grammar.arguments.get(item.name):
                if kind is not ArgumentKind.EXPRESSION and (fault := check_argument(item, kind)):
                    yield item, fault
            elif fault := _unlisted(item, f"{item.name} =", grammar, where):
                yield item, fault
        elif (inner := grammar.blocks.get(item.type)) is None:
            if fault := _unlisted(item, f"{item.type} {{", grammar, where):
                yield item, fault
        elif len(item.labels) != inner.labels:
            yield item, _wrong_labels(item, inner)
        elif not item.is_empty_json:
            if inner.once and first_of.setdefault(item.type, item) is not item:
                yield item, _repeated(item, first_of[item.type])
            # An override may leave out what is required of a top-level block; the merge checks it.
            if not is_top or item.type not in _NAMED:
                for name in inner.required:
                    if not item.argument(name):
                        yield item, missing_argument(item, name)
            if item.type == "required_providers":
                yield from _unexpected_blocks(item)
            yield from _body_faults(item.body, inner, f"in `{item.type}`", is_top=False)


def _unlisted(item: Item, spelling: str, grammar: BlockSchema, where: str) -> Diagnostic | None:
    if spelling in grammar.refused:
        code = CODE if isinstance(item, Argument) else BLOCK_CODE
        message = f"{grammar.refused[spelling]}: `{item.name}` is not allowed {where}"
        return error(code, message, item.header, help="remove it, or check the `--engine`")
    if grammar.rest is None:
        return unsupported(item, where, list(grammar.arguments), list(grammar.blocks))
    if grammar.rest is ArgumentKind.REQUIREMENT and isinstance(item, Argument):
        return check_argument(item, grammar.rest)
    return None


def _unexpected_blocks(parent: Block) -> Iterator[Fault]:
    for item in parent.body:
        if isinstance(item, Block):
            message = f'Unexpected "{item.type}" block: `{parent.type}` holds only arguments'
            help = f"write `{item.type} = {{ ... }}`, or close the `{parent.type}` block above"
            yield item, error(BLOCK_CODE, message, item.header, help=help)


def _wrong_labels(block: Block, grammar: BlockSchema) -> Diagnostic:
    summary = "Missing name" if len(block.labels) < grammar.labels else "Extraneous label"
    help = f"a `{block.type}` block takes {count(grammar.labels, 'label')}"
    return error(BLOCK_CODE, f"{summary} for {block.type}", block.header, help=help)


def _repeated(block: Block, first: Block) -> Diagnostic:
    name = "escaping" if block.type == ESCAPE else block.type
    also = Label(first.header, "the first one")
    return error(BLOCK_CODE, f"Duplicate {name} block", block.header, also, help="join the two")


def _name_faults(block: Block) -> Iterator[Fault]:
    for label in block.labels:
        if block.type == "variable" and label in _RESERVED_VARIABLES.split():
            help = "choose another name; a `module` block uses this one itself"
        elif label.isidentifier() or (label and name_end(label, 0) == len(label)):
            continue
        else:
            help = "start with a letter or `_`, then use letters, digits, `_` and `-`"
        yield block, error(BLOCK_CODE, f"Invalid {block.type} name", block.header, help=help)


def _combination_faults(block: Block) -> Iterator[Fault]:
    if block.type in ("variable", "output"):
        return
    found = [block.argument("count"), block.argument("for_each")]
    found += [lifecycle.argument("enabled") for lifecycle in block.blocks("lifecycle")]
    for first, other in pairwise(filter(None, found)):
        message = f'Invalid combination of "{first.name}" and "{other.name}"'
        also = Label(first.header, "also set")
        yield other, error(CODE, message, other.header, also, help="keep one of the two")
    for escape in block.blocks(ESCAPE):
        for item in escape.body:
            outside = block.argument(item.name)
            meta = ("count", "for_each", "provider", "providers", "depends_on", "source", "version")
            if outside and isinstance(item, Argument) and item.name not in meta:
                message = f"Duplicate argument: `{item.name}` is also set outside `_`"
                also = Label(outside.header, "set here")
                yield item, error(CODE, message, item.header, also, help="remove one of the two")
