"""A module's calls and duplicates, from a search of its text.

The search answers only where the text is written so plainly that it must agree with the parser.
A property test holds it to that.
"""

import re
from collections.abc import Callable, Mapping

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
# The braces of an interpolation that holds plain strings, as in `${join(",", names)}`.
_WITH_STRINGS = rb'(?<=\$)(?<!\$\$)\{[^"{}\n]*+(?:"[^"\\{}\n]*+"[^"{}\n]*+)+\}'
# A string, unless it has a brace inside an interpolation, or else a line comment.
_STRING_OR_COMMENT = rb'"(?:[^"\\\n{]|\\.|\{[^"{}\n]*+\}|' + _WITH_STRINGS + rb')*"|(?:#|//)[^\n]*+'
# An alias that no bracket comes before, and that is therefore the provider's own argument.
_ALIAS = rb'\{[^{}(\[]*?\n[ \t]*+alias[ \t]*+=[ \t]*+"([\w-]++)"[ \t\r]*+\n'
_SOURCE = rb'source(?![\w-])[ \t]*+(?:=[ \t]*+(?:"([^"\\$%\n]*+)")?|/\*)'
_LOOK_BACK = 16


class _Unsure(Exception):
    """Only the parser can tell."""


def quick_sources(name: str, data: bytes) -> set[str] | None:
    """The sources in one file, or None if the search cannot be sure of them.

    It may give too many, such as one in a block comment, or that of a provider.
    """
    if not name.endswith(".tf"):
        return None
    if not re.search(_MAY_START_CALL, data):
        return set()
    sources = set()
    for found in re.finditer(_SOURCE, data):
        if _is_no_argument(data, found.start()):
            continue
        if found[1] is None or not found[1].isascii():
            return None
        sources.add(found[1].decode())
    return sources


def _is_no_argument(data: bytes, start: int) -> bool:
    """Whether the word at `start` ends a longer name, or is the first word after a `#`."""
    before = data[max(0, start - _LOOK_BACK) : start]
    return before[-1:].isalpha() or before.endswith(b"_") or before.rstrip(b" \t").endswith(b"#")


def has_surely_no_duplicates(files: Mapping[str, bytes]) -> bool:
    """Whether the search can rule out that a module's files declare something twice."""
    if not all(name.endswith(".tf") for name in files):
        return False
    text = b"".join([b"\n" + _without_preamble(data) for data in files.values()])
    if b"*/" in text and re.search(_HEADER_AFTER_COMMENT, text):
        return False
    # The pieces alternate: text, a header, the text up to the next header, and so on.
    pieces = re.split(_HEADER, text)
    headers = b"\n".join(pieces[1::2])
    if re.search(_DISGUISED, headers):
        return False
    # Without quotes and spaces, every spelling of a header is the same.
    names = headers.translate(None, b'" \t\r').split(b"\n")
    try:
        # The first way to read a `locals` block is the quicker, and is usually enough.
        for local_names in (_local_names, _local_names_without_keys):
            declared = _declared(names, pieces[2::2], local_names)
            if len(set(declared)) == len(declared):
                return True
    except _Unsure:
        return False
    # Two such names may also be lines of a heredoc.
    return False


def _without_preamble(data: bytes) -> bytes:
    """Many files start with a licence in a block comment, which would make the search unsure."""
    data = data.removeprefix(_BOM)
    if data.startswith(b"/*") and (end := data.find(b"*/", 2)) >= 0:
        return data[end + 2 :]
    return data


def _declared(
    names: list[bytes], bodies: list[bytes], local_names: Callable[[bytes], list[bytes]]
) -> list[object]:
    declared: list[object] = []
    for position, name in enumerate(names):
        if name == b"locals":
            declared += [(name, local) for local in local_names(bodies[position])]
        elif name.startswith(b"provider"):
            declared.append((name, _alias(bodies[position])))
        elif name:
            declared.append(name)
    return declared


def _local_names(body: bytes) -> list[bytes]:
    """Every name that a `locals` block sets, and perhaps some keys of its maps."""
    _require_whole_block(body)
    return re.findall(_ARGUMENT_NAME, body)


def _local_names_without_keys(body: bytes) -> list[bytes]:
    """The same, less all that is between inner braces. `_local_names` has accepted the body."""
    outer = []
    depth = 0
    for piece in re.split(rb"([{}])", re.sub(_STRING_OR_COMMENT, b"", body)):
        if piece == b"{":
            depth += 1
        if depth <= 1:
            outer.append(piece)
        if piece == b"}":
            depth -= 1
    return re.findall(_ARGUMENT_NAME, b"".join(outer))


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
