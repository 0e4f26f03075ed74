"""The text of a generated file, and the places in the user's files that its lines come from."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfoverride.engines import TERRAFORM
from tfoverride.lang.functions.call import UNKNOWN_PART
from tfoverride.lang.scope import Scope
from tfoverride.module.discover import split_name
from tfoverride.module.validate import check_file
from tfoverride.source import Generated, Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_file, parse_template
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import traversal, unwrap, walk
from tfoverride.terragrunt.config import Config, attributes
from tfoverride.terragrunt.files import Unavailable
from tfoverride.terragrunt.functions import text_of
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import identity_of
from tfoverride.values.text import hcl_quote
from tfoverride.values.types import STRING
from tfoverride.values.value import NULL, Value

_PLACEHOLDER = "tfoverride_unknown_part"


class Piece(NamedTuple):
    """Some generated text, and where it is written. `text` is None where it is unknown.

    If it `is_verbatim`, its lines are those from `at` on. Otherwise they all come from `at`.
    `value` is what an unknown piece stands for.
    """

    text: str | None
    at: Span
    is_verbatim: bool = False
    why_unknown: str = ""
    is_secret: bool = False
    value: Value = NULL


def pieces_of(config: Config, expr: Expr) -> Iterator[Piece]:
    """The text that an expression gives, followed back to where each part of it is written."""
    local = _heredoc_local(config, expr)
    if local and not config.value(expr).marks:
        expr = local
    return _pieces(config, expr, None)


def _pieces(config: Config, expr: Expr, scope: Scope | None) -> Iterator[Piece]:
    """`scope` is given inside a template file."""
    expr = unwrap(expr)
    if isinstance(expr, tree.Literal) and isinstance(expr.value, str):
        yield _literal_piece(expr, expr.value)
    elif isinstance(expr, tree.Template):
        for part in expr.parts:
            yield from _pieces(config, part, scope)
    elif isinstance(expr, tree.Conditional) and (arm := _taken_arm(config, expr, scope)):
        yield from _pieces(config, arm, scope)
    elif isinstance(expr, tree.Call) and (read := _file_pieces(config, expr, scope)):
        yield from read
    else:
        yield value_piece(config.value(expr, scope), expr.span)


def value_piece(value: Value, at: Span) -> Piece:
    try:
        text = text_of(convert(value, STRING))
    except ConversionError:
        text = None
    why_unknown = value.reason or f"{at.place} gives no text"
    return Piece(text, at, why_unknown=why_unknown, is_secret=bool(value.deep_marks), value=value)


def _literal_piece(literal: tree.Literal, text: str) -> Piece:
    at = literal.span.in_file
    if re.match(r"<<-?[\w-]+\r?\n", at.text) and not text.startswith("<<"):
        at = at._replace(start=at.start + at.text.index("\n") + 1)
    # A quoted string writes its line ends as `\n`.
    return Piece(text, at, is_verbatim=at.text.count("\n") >= text.count("\n"))


def _taken_arm(config: Config, expr: tree.Conditional, scope: Scope | None) -> Expr | None:
    truth = config.value(expr.condition, scope).data
    if not isinstance(truth, bool):
        return None
    return expr.then if truth else expr.otherwise


def _heredoc_local(config: Config, expr: Expr) -> Expr | None:
    """The expression of the local that `expr` names, if that writes out lines of its own."""
    names = traversal(expr)
    if names is None or len(names) != 2 or names[0] != "local":
        return None
    local = config.locals.get(names[1])
    return local if local and local.span.text.startswith(("<<", "file(", "templatefile(")) else None


def _file_pieces(config: Config, call: tree.Call, scope: Scope | None) -> list[Piece] | None:
    """The text of `file` or `templatefile`, with its places in the file that is read."""
    if scope or (call.name, len(call.arguments)) not in (("file", 1), ("templatefile", 2)):
        return None
    path = text_of(config.value(call.arguments[0]))
    if path is None or "\0" in path:
        return None
    try:
        source = config.files.source(os.path.join(os.path.dirname(config.path), path))
        if call.name == "file":
            return [Piece(source.text, Span(source, 0, len(source.text)), is_verbatim=True)]
        template = parse_template(source)
    except (Unavailable, ParseError):
        return None
    variables = attributes(config.value(call.arguments[1]))
    if variables is None:
        return None
    return list(_pieces(config, template, config.scope.bind(variables)))


def generated_source(name: str, pieces: Sequence[Piece]) -> Source:
    """The file that the pieces make. Raises `Unavailable` if too little of it is known.

    Where an unknown piece stands for a value or for a part of a string, it becomes a call whose
    result is unknown, so that the rest of the file can still be merged.
    """
    stand_ins = iter(_stand_ins(name, pieces))
    text = ""
    lines: list[Span] = []
    secrets = []
    for piece in pieces:
        written = next(stand_ins) if piece.text is None else piece.text
        if piece.is_secret and piece.text:
            secrets.append((len(text), len(text) + len(written)))
        places = _line_places(piece, written)
        # A line belongs to the piece that starts it.
        lines += places[1:] if text and not text.endswith("\n") else places
        text += written
    lines.append(lines[-1] if lines else pieces[0].at)
    unknown = [piece for piece in pieces if piece.text is None]
    generated = Generated(name, tuple(lines), bool(unknown), tuple(secrets))
    source = Source(pieces[-1].at.source.path, text, generated=generated)
    if unknown and _needs_constants(source):
        raise Unavailable(unknown[0].why_unknown)
    return source


def _needs_constants(source: Source) -> bool:
    """Whether a stand-in may be in a place where the engines allow no call."""
    items, errors = parse_file(source)
    if any(item.name == "variable" and UNKNOWN_PART in item.span.text for item in items):
        return True
    item_errors, _ = check_file(items, TERRAFORM, is_override=True)
    # `encryption` is OpenTofu's, which allows calls in it.
    refused = [found.item for found in item_errors if found.item.name != "encryption"]
    return bool(errors) or any(UNKNOWN_PART in item.span.text for item in refused)


def _line_places(piece: Piece, text: str) -> list[Span]:
    count = len(re.findall(r"[^\n]*\n|[^\n]+", text))
    if not piece.is_verbatim:
        return [piece.at] * count
    first = piece.at.line
    return [piece.at.source.line_span(first + number) for number in range(count)]


def _stand_ins(name: str, pieces: Sequence[Piece]) -> list[str]:
    """What to write for each unknown piece. That depends on whether it lands inside a string."""
    unknown = [piece for piece in pieces if piece.text is None]
    if not unknown:
        return []
    too_little = Unavailable(unknown[0].why_unknown)
    if split_name(name) is None or name.endswith(".json"):
        raise too_little
    texts = [_PLACEHOLDER if piece.text is None else piece.text for piece in pieces]
    items, errors = parse_file(Source(name, "".join(texts)))
    if errors:
        raise too_little
    nodes = [node for argument in arguments_in(items) for node in walk(argument.expr)]
    nodes = [node for node in nodes if isinstance(node, tree.Literal | tree.Variable)]
    marked = [node for node in nodes if _PLACEHOLDER in node.span.text]

    stand_ins = []
    offset = 0
    for piece, text in zip(pieces, texts, strict=True):
        if piece.text is None:
            node = next((each for each in marked if each.start <= offset < each.end), None)
            # The digest tells this unknown from another that has the same reason.
            digest = identity_of(piece.value).digest.hex()[:8]
            call = f'{UNKNOWN_PART}({hcl_quote(piece.why_unknown)}, "{digest}")'
            if isinstance(node, tree.Literal):
                stand_ins.append("${" + call + "}")
            elif isinstance(node, tree.Variable) and node.name == _PLACEHOLDER:
                stand_ins.append(call)
            else:
                raise Unavailable(piece.why_unknown)
        offset += len(text)
    return stand_ins
