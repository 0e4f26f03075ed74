"""Writing characters of a native file as escapes, so that the file means what it did."""

from bisect import bisect_right
from collections.abc import Sequence

from tfoverride.rewrite.edits import TextEdit, apply
from tfoverride.rewrite.templates import heredocs
from tfoverride.source import Source
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.parser import parse_file


def with_escapes(text: str, offsets: Sequence[int]) -> str:
    """Each offset must be that of a plain character in a comment, a string or a heredoc."""
    if not offsets:
        return text
    edges = _heredoc_edges(text)
    edits = []
    for offset in offsets:
        character = text[offset]
        is_in_heredoc = bisect_right(edges, offset) % 2 == 1
        # A heredoc has no escapes, so the character is interpolated there.
        escaped = f'${{"{character}"}}' if is_in_heredoc else f"\\u{ord(character):04x}"
        edits.append(TextEdit(offset, offset + 1, escaped))
    return apply(text, edits)


def _heredoc_edges(text: str) -> list[int]:
    """The start and the end of each heredoc that is not inside another, in order."""
    items, _ = parse_file(Source("merged", text))
    nodes = [node for argument in arguments_in(items) for node in heredocs(argument.expr)]
    edges: list[int] = []
    for start, end in sorted((node.start, node.end) for node in nodes):
        if not edges or start >= edges[-1]:
            edges += [start, end]
    return edges
