"""Edited blocks as JSON, in a file of their own or in the place of a JSON base."""

import json
import re
from collections.abc import Mapping, Sequence

from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.module.grammar import ArgumentKind
from tfoverride.module.json_syntax import COMMENT
from tfoverride.rewrite.block_edits import BlockEdit, BodyContext, Part, item_of
from tfoverride.rewrite.comments import comment_values, words_of
from tfoverride.rewrite.edits import margin_at, newline_of
from tfoverride.rewrite.templates import enclosed, json_template
from tfoverride.rewrite.variables import has_exact_literal
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.json import JsonArray, JsonNode, JsonObject, parse_json
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, unwrap, walk
from tfoverride.syntax.write import INDENT
from tfoverride.values import numbers
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.types import NUMBER
from tfoverride.values.value import Value

_CONSTANTS = (ArgumentKind.CONSTANT, ArgumentKind.TEXT, ArgumentKind.FLAG, ArgumentKind.VERSION)
_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"
_TEMPLATE_SEQUENCE = r"[$%]\{"
_LINE_WIDTH = 80


def json_file(edits: Sequence[BlockEdit]) -> str:
    """A new file. Blocks share the objects of their type and labels, so no key comes twice."""
    blocks = [((edit.block.type, *edit.block.labels), _body(edit)) for edit in edits]
    return _by_header(blocks) + "\n"


def _by_header(blocks: Sequence[tuple[Sequence[str], str]]) -> str:
    """Bodies nested under the words of their headers, one word for each level."""
    words_left, first_body = blocks[0]
    if not words_left:
        return first_body if len(blocks) == 1 else _array([body for _, body in blocks])
    groups: dict[str, list[tuple[Sequence[str], str]]] = {}
    for (first, *rest), body in blocks:
        groups.setdefault(first, []).append((rest, body))
    return _object([(name, _by_header(group)) for name, group in groups.items()])


def edited_json(source: Source, edits: Mapping[Block, BlockEdit | None]) -> str:
    """The file with each block's body edited. A block whose edit is None is removed."""
    bodies = {block.start: _in_place(new) if new else None for block, new in edits.items()}
    root = parse_json(source)
    return source.text[: root.start] + (_edited(root, bodies) or "{}") + source.text[root.end :]


def _edited(node: JsonNode, bodies: Mapping[int, str | None]) -> str | None:
    """The text of `node` with the bodies that start at these offsets replaced.

    None if nothing is left, since an object of labels must not be empty.
    """
    if node.start in bodies:
        return bodies[node.start]
    if not any(node.start < start < node.end for start in bodies):
        return node.span.text
    assert isinstance(node, JsonArray | JsonObject)
    text = node.source.text
    children: Sequence[tuple[JsonNode, JsonNode]]
    if isinstance(node, JsonArray):
        # An element has no key, so it starts with its value.
        children = [(item, item) for item in node.items]
    else:
        children = node.members
    pieces: list[str] = []
    first_start = children[0][0].start
    previous_end = first_start
    for key, value in children:
        new = _edited(value, bodies)
        if new is not None:
            # Each child brings the comma before it, except the first one that stays.
            start = previous_end if pieces else key.start
            pieces.append(text[start : value.start] + new)
        previous_end = value.end
    if not pieces:
        return None
    return text[node.start : first_start] + "".join(pieces) + text[previous_end : node.end]


def _in_place(edit: BlockEdit) -> str:
    """The body, laid out as the base's is. Members that do not change keep their bytes."""
    node = edit.block.json
    assert node
    text = node.source.text
    newline = newline_of(text)
    outer = margin_at(text, node.start)
    if not (isinstance(node, JsonObject) and node.members):
        return _indented(_body(edit), outer, newline)
    spans = [Span(node.source, key.start, value.end) for key, value in node.members]
    opening = text[node.start : spans[0].start]
    closing = text[spans[-1].end : node.end]
    if len(spans) > 1:
        comma = text[spans[0].end : spans[1].start]
    else:
        comma = "," + (opening.removeprefix("{") or " ")
    margin = margin_at(text, spans[0].start) if "\n" in opening else outer + INDENT
    items: list[Part] = list(edit.block.body)
    kept = {tuple(i for i in items if at.start <= item_of(i).start < at.end): at for at in spans}
    pieces = [span.text for span in spans if span.text.startswith(quote(COMMENT))]
    if edit.gained.above or edit.gained.inside:
        pieces = [_indented(f"{quote(COMMENT)}: {_comments(edit)}", margin, newline)]
    for name, parts in _members(edit):
        if span := kept.get(tuple(parts)):
            pieces.append(span.text)
        else:
            member = f"{quote(name)}: {_member(parts, edit.context)}"
            pieces.append(_indented(member, margin, newline))
    return opening + comma.join(pieces) + closing


def _members(edit: BlockEdit) -> list[tuple[str, list[Part]]]:
    """Each key of the body with what it holds."""
    members: list[tuple[str, list[Part]]] = []
    for part in edit.body:
        item = item_of(part)
        if isinstance(item, Argument):
            members.append((item.name, [part]))
        elif siblings := _member_to_join(item, members):
            siblings.append(part)
        else:
            members.append((item.type, [part]))
    return members


def _member_to_join(block: Block, members: list[tuple[str, list[Part]]]) -> list[Part] | None:
    """Blocks of one type share a key, unless that would change their order."""
    for key, parts in reversed(members):
        if key == block.type and isinstance(item_of(parts[0]), Block):
            return parts
        # Static and dynamic blocks of one name have different keys, and their order matters.
        if any(item_of(other).name == block.name for other in parts):
            return None
    return None


def _body(edit: BlockEdit) -> str:
    members = [(key, _member(parts, edit.context)) for key, parts in _members(edit)]
    if comments := _comments(edit):
        members.insert(0, (COMMENT, comments))
    return _object(members)


def _comments(edit: BlockEdit) -> str | None:
    """The value of the `"//"` property: what the block has there, and what it gains."""
    texts = list(map(_copied, comment_values(None if edit.is_new else edit.block.json)))
    texts += [quote(words_of(comment)) for comment in edit.gained.above + edit.gained.inside]
    return _array(texts) if len(texts) > 1 else next(iter(texts), None)


def _member(parts: list[Part], context: BodyContext) -> str:
    first = item_of(parts[0])
    if isinstance(first, Argument):
        return (
            _copied(first.json)
            if first.json
            else _value(first.expr, context.grammar.kind_of(first.name))
        )
    texts = []
    for part in parts:
        block = item_of(part)
        assert isinstance(block, Block)
        if isinstance(part, BlockEdit):
            text = _body(part)
        elif block.json:
            text = _copied(block.json)
        else:
            text = _body(BlockEdit(block, context.inside(block)))
        for label in reversed(block.labels):
            text = _object([(label, text)])
        texts.append(text)
    # A provider may take the name as a list too, and a list is right in both cases.
    is_list = len(texts) > 1 or first.type not in context.grammar.blocks
    return _array(texts) if is_list else texts[0]


def _copied(node: JsonNode) -> str:
    """The node's own text, with LF and without the indent of its first line."""
    return re.sub(rf"\r?\n(?:{margin_at(node.source.text, node.start)})?", "\n", node.span.text)


def _value(expr: Expr, kind: ArgumentKind) -> str:
    """A native argument's value. Its kind decides what a JSON string means there."""
    if kind is ArgumentKind.EXPRESSION:
        return _expression(expr)
    if kind is ArgumentKind.REQUIREMENT and isinstance(expr, tree.ObjectExpr):
        # An entry of `required_providers` has constants, but for the references to aliases.
        kinds = {"configuration_aliases": ArgumentKind.REFERENCES}
        values = {_name(key): value for key, value in expr.items}
        return _object([(name, _value(v, kinds.get(name, kind))) for name, v in values.items()])
    if kind in _CONSTANTS or kind is ArgumentKind.REQUIREMENT:
        return _data(evaluate_constant(expr))
    if isinstance(expr, tree.TupleExpr):
        return _array([quote(_name(item)) for item in expr.items])
    if isinstance(expr, tree.ObjectExpr):
        return _object([(_name(key), quote(_name(value))) for key, value in expr.items])
    return quote(_name(expr))


def suits_json(expr: Expr, kind: ArgumentKind) -> bool:
    """Whether JSON says this as well as the native syntax does."""
    try:
        value = evaluate_constant(expr)
    except (EvalError, LimitExceeded):
        value = None
    if kind in _CONSTANTS:
        return value is not None and has_exact_literal(value)
    if kind is not ArgumentKind.EXPRESSION:
        return True
    if value is None and any(isinstance(node, tree.Variable) for node in walk(expr)):
        return True
    # In a plan, the engines print a JSON template with no reference as if it were its own value.
    return not re.search(_TEMPLATE_SEQUENCE, _expression(expr))


def _data(value: Value) -> str:
    if isinstance(value.data, dict):
        return _object([(name, _data(element)) for name, element in value.data.items()])
    if isinstance(value.data, tuple):
        return _array([_data(element) for element in value.data])
    if value.type is NUMBER and not value.is_null:
        return numbers.to_text(value.data)
    return json.dumps(value.data, ensure_ascii=False)


def _name(expr: Expr) -> str:
    """A reference, a keyword or a type."""
    return plain_text(expr) or enclosed(expr)


def _expression(expr: Expr) -> str:
    expr = unwrap(expr)
    if isinstance(expr, tree.TupleExpr):
        return _array([_expression(item) for item in expr.items])
    if isinstance(expr, tree.ObjectExpr):
        members = {plain_text(key) or "": value for key, value in expr.items}
        are_plain = all(name and not re.search(_TEMPLATE_SEQUENCE, name) for name in members)
        # JSON refuses a key that comes twice, even a computed one.
        if are_plain and len(members) == len(expr.items):
            return _object([(name, _expression(value)) for name, value in members.items()])
    if isinstance(expr, tree.Literal) and not isinstance(expr.value, str):
        return json.dumps(expr.value)
    if re.fullmatch(_NUMBER, expr.span.text):
        return expr.span.text
    return quote(json_template(expr))


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _indented(text: str, margin: str, newline: str = "\n") -> str:
    return text.replace("\n", newline + margin)


def _array(texts: Sequence[str]) -> str:
    line = f"[{', '.join(texts)}]"
    if "\n" not in line and len(line) <= _LINE_WIDTH:
        return line
    return f"[{_one_per_line(texts)}]"


def _object(members: Sequence[tuple[str, str]]) -> str:
    if not members:
        return "{}"
    return "{" + _one_per_line([f"{quote(name)}: {text}" for name, text in members]) + "}"


def _one_per_line(texts: Sequence[str]) -> str:
    return _indented("\n" + ",\n".join(texts), INDENT) + "\n"
