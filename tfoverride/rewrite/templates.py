"""Templates in either syntax, written from their trees so that no escape is carried over."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from tfoverride.rewrite.edits import TextEdit, apply
from tfoverride.source import Source
from tfoverride.syntax import tree
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.parser import parse_file
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, walk
from tfoverride.values.text import hcl_quote

_STRINGS = (tree.Literal, tree.Template, tree.Wrapped)
# Escapes literal text for one syntax. Its flag says whether the text ends the template.
_Escape = Callable[[str, bool], str]


def heredocs(expr: Expr) -> Iterator[Expr]:
    if "<<" in expr.span.text:
        for node in walk(expr):
            if isinstance(node, _STRINGS) and node.source.text.startswith("<<", node.start):
                yield node


def enclosed(expr: Expr) -> str:
    """The text of an expression, ready for a closing bracket."""
    if any(node.end == expr.end for node in heredocs(expr)):
        # A heredoc's closing word must be alone on its line.
        return expr.span.text + "\n"
    return expr.span.text


def native_template(expr: tree.Template) -> str:
    return f'"{_content(expr, _native_text)}"'


def json_template(expr: Expr) -> str:
    """The content of a JSON string that evaluates as `expr` does."""
    if (text := plain_text(expr)) is not None:
        return _json_text(text, is_last=True)
    if isinstance(expr, tree.Template):
        return _content(expr, _json_text)
    return _interpolation(enclosed(expr))


def _interpolation(text: str) -> str:
    return "${" + text + "}"


def _native_text(text: str, is_last: bool) -> str:
    quoted = hcl_quote(text)[1:-1]
    # A last `$` or `%` would escape the sequence that follows.
    if not is_last and quoted.endswith(("$", "%")):
        return f"{quoted[:-1]}\\u{ord(quoted[-1]):04x}"
    return quoted


def _json_text(text: str, is_last: bool) -> str:
    # A JSON template has no escape for these, so they go in a native string inside it.
    if "$${" in text or "%%{" in text or (not is_last and text.endswith(("$", "%"))):
        return _interpolation(hcl_quote(text))
    return text.replace("${", "$${").replace("%{", "%%{")


def _content(expr: tree.Template, escape: _Escape) -> str:
    values = [part for part in expr.parts if plain_text(part) != ""]
    # Alone, an interpolation would keep its type, and this template makes a string of it.
    is_lone = len(values) == 1 and plain_text(values[0]) is None and not _is_directive(values[0])
    text = _parts(expr.parts, escape, is_last=True)
    return text + '${""}' if is_lone else text


def _is_directive(part: Expr) -> bool:
    return part.source.text.startswith("%{", part.start)


def _parts(parts: Sequence[Expr], escape: _Escape, is_last: bool) -> str:
    def arm(inner: Expr) -> str:
        assert isinstance(inner, tree.Template)
        return _parts(inner.parts, escape, is_last=False)

    def sequence(part: Expr) -> str:
        if isinstance(part, tree.Join):
            loop = part.loop
            names = ", ".join(filter(None, (loop.key_name, loop.value_name)))
            opening = f"%{{ for {names} in {enclosed(loop.collection)} }}"
            return f"{opening}{arm(loop.value)}%{{ endfor }}"
        if isinstance(part, tree.Conditional) and _is_directive(part):
            otherwise = arm(part.otherwise)
            if otherwise:
                otherwise = "%{ else }" + otherwise
            return f"%{{ if {enclosed(part.condition)} }}{arm(part.then)}{otherwise}%{{ endif }}"
        return _interpolation(enclosed(part))

    pieces: list[str] = []
    for is_text, group in groupby(parts, key=lambda part: plain_text(part) is not None):
        run = list(group)
        if is_text:
            text = "".join(plain_text(part) or "" for part in run)
            pieces.append(escape(text, is_last and run[-1] is parts[-1]))
        else:
            pieces += map(sequence, run)
    return "".join(pieces)


def with_escapes(text: str, offsets: Sequence[int]) -> str:
    """A native file that means the same, with the characters at these offsets as escapes.

    Each must be a plain character in a comment, a string or a heredoc.
    """
    items = parse_file(Source("merged", text)).items if offsets else []
    nodes = (node for argument in arguments_in(items) for node in heredocs(argument.expr))
    in_heredoc = {offset for node in nodes for offset in range(node.start, node.end)}
    edits = []
    for offset in offsets:
        character = text[offset]
        # A heredoc has no escapes, so the character is interpolated there.
        escaped = f'${{"{character}"}}' if offset in in_heredoc else f"\\u{ord(character):04x}"
        edits.append(TextEdit(offset, offset + 1, escaped))
    return apply(text, edits)
