"""JSON as arguments and blocks. Only a grammar can say which keys are labels or blocks."""

from collections.abc import Iterator, Sequence

from tfoverride.diagnostics import Diagnostic, error
from tfoverride.module.grammar import ArgumentKind, BlockSchema
from tfoverride.source import Source
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.json import JsonArray, JsonNode, JsonObject, JsonString, parse_json
from tfoverride.syntax.parser import Parsed, parse_expression, parse_template, within_limits
from tfoverride.syntax.tree import Expr

_LITERAL_KINDS = (
    ArgumentKind.CONSTANT,
    ArgumentKind.TEXT,
    ArgumentKind.FLAG,
    ArgumentKind.VERSION,
    ArgumentKind.REQUIREMENT,
)
COMMENT = "//"


def parse_json_file(source: Source, grammar: BlockSchema) -> Parsed:
    errors: list[Diagnostic] = []
    try:
        items = _body(parse_json(source), grammar, errors)
        for argument in arguments_in(items):
            within_limits(argument.expr)
    except ParseError as problem:
        return Parsed([], [problem.diagnostic])
    return Parsed(items, errors)


def may_be_blocks(item: Item) -> bool:
    """Whether this is a JSON property that a provider could take as blocks."""
    if not isinstance(item, Argument) or item.json is None:
        return False
    node = item.json
    if isinstance(node, JsonArray):
        return all(isinstance(element, JsonObject) for element in node.items)
    return isinstance(node, JsonObject) or _is_null(node)


def as_blocks(argument: Argument, grammar: BlockSchema) -> list[Block]:
    """Read a JSON property again, now that it is known to be a block type."""
    assert argument.json
    key = JsonString(argument.source, argument.start, argument.name_end, argument.name)
    return list(_blocks([key], argument.json, grammar, []))


def _is_null(node: JsonNode) -> bool:
    return isinstance(node, tree.Literal) and node.value is None


def _elements(node: JsonNode) -> Sequence[JsonNode]:
    """Wherever one object may stand, so may an array of them, or `null` for none."""
    if isinstance(node, JsonArray):
        return node.items
    return [] if _is_null(node) else [node]


def _members(node: JsonNode, errors: list[Diagnostic]) -> list[tuple[JsonString, JsonNode]]:
    members: list[tuple[JsonString, JsonNode]] = []
    for part in _elements(node):
        if isinstance(part, JsonObject):
            members += part.members
        else:
            message = "Incorrect JSON value type: an object is required here"
            errors.append(error("syntax", message, part.span, help="write `{ ... }`"))
    return members


def _body(node: JsonNode, grammar: BlockSchema, errors: list[Diagnostic]) -> list[Item]:
    items: list[Item] = []
    seen: dict[str, Argument] = {}
    for key, value in _members(node, errors):
        name = key.value
        if name == COMMENT:
            continue
        if name in grammar.blocks:
            items += _blocks([key], value, grammar.blocks[name], errors)
            continue
        if name in grammar.refused_blocks:
            items.append(Block(key.source, value.start, value.end, name, (), [], key.span, value))
            continue
        expr = expression(value, grammar.kind_of(name))
        argument = Argument(key.source, key.start, value.end, name, key.end, expr, value)
        first = seen.setdefault(name, argument)
        # A provider's block type may be repeated, as a native block can.
        may_repeat = grammar.nests and may_be_blocks(first) and may_be_blocks(argument)
        if first is argument or may_repeat:
            items.append(argument)
        else:
            message = f"Duplicate argument: `{name}` is already set on line {first.span.line}"
            errors.append(error("syntax", message, key.span, help="remove one of the two"))
    return items


def _blocks(
    keys: list[JsonString], node: JsonNode, grammar: BlockSchema, errors: list[Diagnostic]
) -> Iterator[Block]:
    """`keys` has the block's type, and the labels that have been read so far."""
    type, *labels = (key.value for key in keys)
    if len(labels) < grammar.labels:
        known_errors = len(errors)
        members = _members(node, errors)
        if not members and len(errors) == known_errors:
            message = f"Missing block label: `{type}` needs a property for each label"
            errors.append(error("syntax", message, node.span, help="add one, or remove this"))
        for key, value in members:
            yield from _blocks([*keys, key], value, grammar, errors)
        return
    parts = _elements(node)
    # With no parts, one empty block stands for the key, so that a rule can say that it is dropped.
    for part in parts or [node]:
        yield Block(
            node.source,
            part.start,
            part.end,
            type,
            tuple(labels),
            _body(part, grammar, errors),
            header=keys[-1].span,
            json=part,
            type_key=keys[0].span,
            is_empty_json=not parts,
        )


def expression(node: JsonNode, kind: ArgumentKind) -> Expr:
    """A JSON value as the expression that it stands for in an argument of this kind."""
    if isinstance(node, JsonString):
        return _string(node, kind)
    if isinstance(node, JsonArray):
        items = [expression(item, kind) for item in node.items]
        return tree.TupleExpr(node.source, node.start, node.end, items)
    if not isinstance(node, JsonObject):
        return node
    pairs = []
    seen = set()
    for key, value in node.members:
        if key.value in seen:
            return tree.Invalid(key.source, key.start, key.end, "Duplicate object attribute")
        seen.add(key.value)
        value_kind = kind
        if kind is ArgumentKind.REQUIREMENT and key.value == "configuration_aliases":
            value_kind = ArgumentKind.REFERENCES
        pairs.append((_string(key, kind), expression(value, value_kind)))
    return tree.ObjectExpr(node.source, node.start, node.end, pairs)


def _string(node: JsonString, kind: ArgumentKind) -> Expr:
    text = node.value
    is_template = kind is ArgumentKind.EXPRESSION
    is_plain_template = is_template and "${" not in text and "%{" not in text
    if kind in _LITERAL_KINDS or is_plain_template:
        return tree.Literal(node.source, node.start, node.end, text)
    inner = Source(node.source.path, text, within=node.span)
    try:
        return parse_template(inner) if is_template else parse_expression(inner)
    except ParseError as problem:
        return tree.Invalid(node.source, node.start, node.end, problem.diagnostic.message)
