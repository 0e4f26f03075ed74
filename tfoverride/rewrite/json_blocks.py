"""Edited blocks as JSON, in a file of their own or in the place of a JSON base."""

import re
from collections.abc import Mapping, Sequence

from tfoverride.module.json_syntax import COMMENT
from tfoverride.rewrite.block_edits import BlockEdit, Part, item_of
from tfoverride.rewrite.body_context import BodyContext
from tfoverride.rewrite.comments import words_of
from tfoverride.rewrite.edits import margin_at, newline_of
from tfoverride.rewrite.json_values import indented, json_array, json_object, json_value, quote
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.json import JsonArray, JsonNode, JsonObject, parse_json
from tfoverride.syntax.layout import INDENT


def json_file(edits: Sequence[BlockEdit]) -> str:
    """A new file. Blocks share the objects of their type and labels, so no key comes twice."""
    blocks = [((edit.block.type, *edit.block.labels), _body(edit)) for edit in edits]
    return _by_header(blocks) + "\n"


def _by_header(blocks: Sequence[tuple[Sequence[str], str]]) -> str:
    """Bodies nested under the words of their headers, one word for each level."""
    words_left, first_body = blocks[0]
    if not words_left:
        return first_body if len(blocks) == 1 else json_array([body for _, body in blocks])
    groups: dict[str, list[tuple[Sequence[str], str]]] = {}
    for (first, *rest), body in blocks:
        groups.setdefault(first, []).append((rest, body))
    return json_object([(name, _by_header(group)) for name, group in groups.items()])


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
        return indented(_body(edit), outer).replace("\n", newline)
    spans = [Span(node.source, key.start, value.end) for key, value in node.members]
    opening = text[node.start : spans[0].start]
    closing = text[spans[-1].end : node.end]
    if len(spans) > 1:
        comma = text[spans[0].end : spans[1].start]
    else:
        comma = "," + (opening.removeprefix("{") or " ")
    margin = margin_at(text, spans[0].start) if "\n" in opening else outer + INDENT
    pieces = [span.text for span in spans if span.text.startswith(quote(COMMENT))]
    if edit.gained.above or edit.gained.inside:
        pieces = [indented(f"{quote(COMMENT)}: {_comments(edit)}", margin).replace("\n", newline)]
    for name, parts in _members(edit):
        if kept := _kept_member(parts, spans, edit):
            pieces.append(kept.text)
        else:
            member = f"{quote(name)}: {_member(parts, edit.context)}"
            pieces.append(indented(member, margin).replace("\n", newline))
    return opening + comma.join(pieces) + closing


def _kept_member(parts: list[Part], spans: list[Span], edit: BlockEdit) -> Span | None:
    """The member of the base that holds exactly `parts`, if there is one."""
    for span in spans:
        if parts == [item for item in edit.block.body if span.start <= item.start < span.end]:
            return span
    return None


def _members(edit: BlockEdit) -> list[tuple[str, list[Part]]]:
    """Each key of the body with what it holds."""
    members: list[tuple[str, list[Part]]] = []
    for part in edit.body:
        item = item_of(part)
        if isinstance(item, Argument):
            members.append((item.name, [part]))
        elif item.is_empty_json:
            continue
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
    return json_object(members)


def _comments(edit: BlockEdit) -> str | None:
    """The value of the `"//"` property: what the block has there, and what it gains."""
    node = None if edit.is_new else edit.block.json
    texts: list[str] = []
    for key, value in node.members if isinstance(node, JsonObject) else []:
        if key.value == COMMENT:
            texts += map(_copied, value.items if isinstance(value, JsonArray) else [value])
    texts += [quote(words_of(comment)) for comment in edit.gained.above + edit.gained.inside]
    return json_array(texts) if len(texts) > 1 else next(iter(texts), None)


def _member(parts: list[Part], context: BodyContext) -> str:
    first = item_of(parts[0])
    if isinstance(first, Argument):
        return _copied(first.json) if first.json else json_value(first.expr, context.kind(first))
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
            text = json_object([(label, text)])
        texts.append(text)
    # A provider may take the name as a list too, and a list is right in both cases.
    is_list = len(texts) > 1 or first.type not in context.grammar.blocks
    return json_array(texts) if is_list else texts[0]


def _copied(node: JsonNode) -> str:
    """The node's own text, with LF and without the indent of its first line."""
    return re.sub(rf"\r?\n(?:{margin_at(node.source.text, node.start)})?", "\n", node.span.text)
