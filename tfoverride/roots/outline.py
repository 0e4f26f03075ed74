"""A module's calls and duplicates, from a search of its text.

The search answers only where the text is written so plainly that it must agree with the parser.
A property test holds it to that.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tfoverride.module import discover

_BOM = b"\xef\xbb\xbf"
_TYPES = rb"(?:resource|data|ephemeral|action|check|module|variable|output|provider|locals)"
# A block starts on a line of its own, so this finds every header, and perhaps some in heredocs.
_HEADER = rb"\n[ \t]*+(" + _TYPES + rb"(?![\w-])(?![ \t]*+[=.:])[^{\n]*+)"
# The exception is a block that follows a comment on the comment's last line.
_HEADER_AFTER_COMMENT = rb"\*/[ \t]*+" + _TYPES
# The word, unless it follows another word, as in prose, or starts a reference.
_MAY_START_CALL = rb"module(?<![a-z] module)(?![\w.-])"
# A comment, an escape or a character that Unicode can write in two ways may disguise a label.
_DISGUISED = rb"[/\\\x80-\xff]"
_ARGUMENT_NAME = rb"(?:\n|\A\{)[ \t]*+([^\s=#/]++)[ \t]*+=(?![=>])"
# A string, unless it has a quote or a brace inside an interpolation, or else a line comment.
_STRING_OR_COMMENT = rb'"(?:[^"\\\n{]|\\.|\{[^"{}\n]*+\})*"|(?:#|//)[^\n]*+'
# An alias that no bracket comes before, and that is therefore the provider's own argument.
_ALIAS = rb'\{[^{}(\[]*?\n[ \t]*+alias[ \t]*+=[ \t]*+"([\w-]++)"[ \t\r]*+\n'
_SOURCE = rb'source(?![\w-])[ \t]*+(?:=[ \t]*+(?:"([^"\\$%\n]*+)")?|/\*)'


class Outline(NamedTuple):
    """What decides whether a module is worth loading.

    `local_sources` has those of all its files. `has_duplicates` is about the ordinary files, and
    means something only where there is no override file.
    """

    local_sources: frozenset[str]
    has_duplicates: bool


class _Unsure(Exception):
    """Only the parser can tell."""


def may_call_modules(files: Mapping[str, bytes]) -> bool:
    """Says no only when sure. It takes a tenth of the time of an outline."""
    for name, data in files.items():
        if not name.endswith(".tf"):
            return True
        if re.search(_MAY_START_CALL, data):
            return True
    return False


def quick_outline(files: Mapping[str, bytes]) -> Outline | None:
    """The outline of a module with these files, or None if the search cannot be sure of it."""
    if not all(name.endswith(".tf") for name in files):
        return None
    text = b"".join([b"\n" + data.removeprefix(_BOM) for data in files.values()])
    if b"*/" in text and re.search(_HEADER_AFTER_COMMENT, text):
        return None
    # The pieces alternate: text, a header, the text up to the next header, and so on.
    pieces = re.split(_HEADER, text)
    try:
        if not any(map(discover.is_override, files)):
            _rule_out_duplicates(pieces[1::2], pieces[2::2])
        return Outline(_local_sources(text, pieces[1::2]), has_duplicates=False)
    except _Unsure:
        return None


def _local_sources(text: bytes, headers: list[bytes]) -> frozenset[str]:
    if not any(header.startswith(b"module") for header in headers):
        return frozenset()
    sources = set()
    for found in re.finditer(_SOURCE, text):
        # This is the end of a longer name, such as `resource`.
        if text[found.start() - 1 : found.start()].isalpha():
            continue
        if found[1] is None or not found[1].isascii():
            raise _Unsure
        sources.add(found[1].decode())
    return frozenset(filter(discover.is_local_source, sources))


def _rule_out_duplicates(headers: list[bytes], bodies: list[bytes]) -> None:
    joined = b"\n".join(headers)
    if re.search(_DISGUISED, joined):
        raise _Unsure
    # Without quotes and spaces, every spelling of a header is the same.
    names = joined.translate(None, b'" \t\r').split(b"\n")
    declared: list[object] = []
    for position, name in enumerate(names):
        if name == b"locals":
            declared += [(name, local) for local in _local_names(bodies[position])]
        elif name.startswith(b"provider"):
            declared.append((name, _alias(bodies[position])))
        elif name:
            declared.append(name)
    # Two such names may also be the keys of a map, or lines of a heredoc.
    if len(set(declared)) < len(declared):
        raise _Unsure


def _local_names(body: bytes) -> list[bytes]:
    """Every name that a `locals` block sets, and perhaps some keys of its maps."""
    _require_whole_block(body)
    return re.findall(_ARGUMENT_NAME, body)


def _alias(body: bytes) -> bytes | None:
    _require_whole_block(body)
    if b"alias" not in body:
        return None
    if found := re.match(_ALIAS, body):
        return found[1]
    raise _Unsure


def _require_whole_block(body: bytes) -> None:
    # `body` runs up to the next header. Inside a heredoc or a comment, that may be a false one.
    if b"<<" in body or b"/*" in body or not body.isascii():
        raise _Unsure
    # So may a word inside an expression, which leaves the block unclosed.
    code = re.sub(_STRING_OR_COMMENT, b"", body)
    if code.count(b"{") != code.count(b"}") or b'"' in code:
        raise _Unsure
