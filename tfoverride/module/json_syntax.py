"""JSON as arguments and blocks. Only a grammar can say which keys are labels or blocks.

In a provider's body, the engines ask the provider. Without its schema, only other spellings of the
name can tell. Parsed files are shared, so a key that turns out to be blocks is read again into new
nodes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tfoverride.diagnostics import Diagnostic, error
from tfoverride.module.grammar import ESCAPE, PROVIDER_BODY, ArgumentKind, BlockSchema
from tfoverride.providers.model import BodySchema, Nesting
from tfoverride.records import replace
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


class Spellings:
    """The names of one body that some layer writes beyond doubt as an argument or as a block."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self.arguments: set[str] = set()
        self.blocks: dict[str, list[Block]] = {}
        self._inner: dict[str, Spellings] = {}
        self._add(items)

    def inside(self, name: str) -> Spellings:
        """The spellings in the bodies of the blocks called `name`."""
        if name not in self.blocks:
            return Spellings()
        if name not in self._inner:
            holders = [holder for block in self.blocks[name] for holder in block.holders]
            self._inner[name] = Spellings(item for holder in holders for item in holder.body)
        return self._inner[name]

    def _add(self, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, Argument):
                if item.json is None:
                    self.arguments.add(item.name)
            elif item.type == ESCAPE:
                self._add(item.body)
            elif not item.is_empty_json:
                self.blocks.setdefault(item.name, []).append(item)


def read_key(item: Item, schema: BodySchema | None, spellings: Spellings) -> list[Item] | None:
    """What `item` stands for: itself, or blocks. None if only the provider could tell."""
    if isinstance(item, Block) or not may_be_blocks(item):
        return [item]
    if schema and schema.settles(item.name):
        inner = schema.nested(item.name)
        if inner is None:
            return [item]
        return _read_as_blocks(item, labels=1 if inner.nesting is Nesting.MAP else 0)
    if item.name in spellings.arguments:
        return [item]
    if blocks := spellings.blocks.get(item.name):
        # The label of a `dynamic` block is the type that it generates.
        return _read_as_blocks(
            item, labels=0 if blocks[0].type == "dynamic" else len(blocks[0].labels)
        )
    if _holds_dynamic(item.json):
        return _read_as_blocks(item, labels=0)
    return None


def read_keys(
    items: Iterable[Item], schema: BodySchema | None, spellings: Spellings
) -> tuple[Item, ...]:
    """`items` with the keys that are blocks read as such, at any depth. A doubtful key stays."""
    result: list[Item] = []
    for item in items:
        for found in read_key(item, schema, spellings) or [item]:
            if isinstance(found, Block) and found.json:
                inner = schema.nested(found.name) if schema else None
                result.append(_with_keys_read(found, inner, spellings.inside(found.name)))
            else:
                result.append(found)
    return tuple(result)


def _with_keys_read(block: Block, schema: BodySchema | None, spellings: Spellings) -> Block:
    if block.type != "dynamic":
        return _with_body(block, read_keys(block.body, schema, spellings))
    body: list[Item] = []
    for item in block.body:
        if isinstance(item, Block) and item.type == "content":
            body.append(_with_keys_read(item, schema, spellings))
        else:
            body.append(item)
    return _with_body(block, tuple(body))


def _with_body(block: Block, body: tuple[Item, ...]) -> Block:
    """Nodes are compared by identity, so a block in which nothing changed stays itself."""
    return block if body == tuple(block.body) else replace(block, body=body)


def _read_as_blocks(argument: Argument, labels: int) -> list[Item]:
    return list(as_blocks(argument, replace(PROVIDER_BODY, labels=labels)))


def _holds_dynamic(node: JsonNode | None) -> bool:
    """Whether a `dynamic` block is spelt out inside, which shows that `node` is a block."""
    if isinstance(node, JsonArray):
        return any(map(_holds_dynamic, node.items))
    if not isinstance(node, JsonObject):
        return False
    for key, value in node.members:
        if key.value == "dynamic":
            # A map may have a key called `dynamic` too, but it would have no `for_each` in it.
            if '"for_each"' in value.span.text:
                return True
        elif _holds_dynamic(value):
            return True
    return False
