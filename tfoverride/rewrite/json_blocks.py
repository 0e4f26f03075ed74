"""Drafts as JSON, in a file of their own or in the place of a JSON base."""

import re
from collections.abc import Mapping, Sequence

from tfoverride.module.json_syntax import COMMENT
from tfoverride.rewrite.block_edits import BlockEdit, Part, item_of
from tfoverride.rewrite.body_context import BodyContext
from tfoverride.rewrite.edits import INDENT, margin_at, newline_of
from tfoverride.rewrite.json_values import indented, json_array, json_object, json_value, quote
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.json import JsonArray, JsonNode, JsonObject, parse_json


def json_file(drafts: Sequence[BlockEdit]) -> str:
    """Blocks share the objects of their type and labels, so that no key comes twice."""
    return _by_header([((d.block.type, *d.block.labels), _body(d)) for d in drafts]) + "\n"


def _by_header(blocks: Sequence[tuple[Sequence[str], str]]) -> str:
    if not blocks[0][0]:
        return blocks[0][1] if len(blocks) == 1 else json_array([body for _, body in blocks])
    groups: dict[str, list[tuple[Sequence[str], str]]] = {}
    for (first, *rest), body in blocks:
        groups.setdefault(first, []).append((rest, body))
    return json_object([(name, _by_header(group)) for name, group in groups.items()])


def edited_json(source: Source, drafts: Mapping[Block, BlockEdit | None]) -> str:
    """The file with each block's body replaced by its draft. A block with none is removed."""
    bodies = {block.start: _in_place(new) if new else None for block, new in drafts.items()}
    root = parse_json(source)
    return source.text[: root.start] + (_edited(root, bodies) or "{}") + source.text[root.end :]


def _edited(node: JsonNode, bodies: Mapping[int, str | None]) -> str | None:
    """None if nothing is left, since an object of labels must not be empty."""
    if node.start in bodies:
        return bodies[node.start]
    if not any(node.start < start < node.end for start in bodies):
        return node.span.text
    assert isinstance(node, JsonArray | JsonObject)
    text = node.source.text
    children: Sequence[tuple[JsonNode, JsonNode]]
    children = [(i, i) for i in node.items] if isinstance(node, JsonArray) else node.members
    pieces: list[str] = []
    offset = children[0][0].start
    for key, value in children:
        if (new := _edited(value, bodies)) is not None:
            pieces.append(text[offset if pieces else key.start : value.start] + new)
        offset = value.end
    if not pieces:
        return None
    return text[node.start : children[0][0].start] + "".join(pieces) + text[offset : node.end]


def _in_place(draft: BlockEdit) -> str:
    """The body, laid out as the base's is. Members that do not change keep their bytes."""
    node = draft.block.json
    assert node
    text, newline = node.source.text, newline_of(node.source.text)
    outer = margin_at(text, node.start)
    if not (isinstance(node, JsonObject) and node.members):
        return indented(_body(draft), outer).replace("\n", newline)
    spans = [Span(node.source, key.start, value.end) for key, value in node.members]
    opening, closing = text[node.start : spans[0].start], text[spans[-1].end : node.end]
    comma = text[spans[0].end : spans[1].start] if spans[1:] else f",{opening[1:] or ' '}"
    margin = margin_at(text, spans[0].start) if "\n" in opening else outer + INDENT
    comments = [span for span in spans if span.text.startswith(quote(COMMENT))]
    pieces = [span.text for span in comments]
    for name, parts in _members(draft):
        if kept := _kept_member(parts, spans, draft):
            pieces.append(kept.text)
        else:
            member = f"{quote(name)}: {_member(parts, draft.place)}"
            pieces.append(indented(member, margin).replace("\n", newline))
    return opening + comma.join(pieces) + closing


def _kept_member(parts: list[Part], spans: list[Span], draft: BlockEdit) -> Span | None:
    for span in spans:
        if parts == [item for item in draft.block.body if span.start <= item.start < span.end]:
            return span
    return None


def _members(draft: BlockEdit) -> list[tuple[str, list[Part]]]:
    """Blocks of one type share a key, unless that would change their order."""
    members: list[tuple[str, list[Part]]] = []
    for part in draft.body:
        item = item_of(part)
        if isinstance(item, Block) and item.is_empty_json:
            continue
        key = item.type if isinstance(item, Block) else item.name
        for name, parts in reversed(members) if isinstance(item, Block) else ():
            if name == key and isinstance(item_of(parts[0]), Block):
                parts.append(part)
                break
            if any(item_of(other).name == item.name for other in parts):
                members.append((key, [part]))
                break
        else:
            members.append((key, [part]))
    return members


def _body(draft: BlockEdit) -> str:
    node = None if draft.is_new else draft.block.json
    old = node.members if isinstance(node, JsonObject) else []
    comments = [(COMMENT, _copied(value)) for key, value in old if key.value == COMMENT]
    return json_object(comments + [(n, _member(p, draft.place)) for n, p in _members(draft)])


def _member(parts: list[Part], place: BodyContext) -> str:
    first = item_of(parts[0])
    if isinstance(first, Argument):
        return _copied(first.json) if first.json else json_value(first.expr, place.kind(first))
    texts = []
    for part in parts:
        block = item_of(part)
        assert isinstance(block, Block)
        if part is block and block.json:
            text = _copied(block.json)
        else:
            text = _body(
                part if isinstance(part, BlockEdit) else BlockEdit(block, place.inside(block))
            )
        for label in reversed(block.labels):
            text = json_object([(label, text)])
        texts.append(text)
    # A provider may take the name as a list too, and a list is right in both cases.
    is_list = len(texts) > 1 or first.type not in place.grammar.blocks
    return json_array(texts) if is_list else texts[0]


def _copied(node: JsonNode) -> str:
    return re.sub(rf"\r?\n(?:{margin_at(node.source.text, node.start)})?", "\n", node.span.text)
