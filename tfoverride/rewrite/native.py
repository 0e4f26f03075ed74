"""Items of either syntax as native text. What is native already keeps its own text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tfoverride.rewrite.block_edits import BlockEdit, Part, item_of
from tfoverride.rewrite.body_context import BodyContext
from tfoverride.rewrite.comments import CommentIndex
from tfoverride.rewrite.edits import margin_at
from tfoverride.rewrite.templates import enclosed, heredocs, native_template
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.layout import INDENT, aligned, object_text, tuple_text
from tfoverride.syntax.tree import Expr
from tfoverride.values.text import hcl_key, hcl_quote, is_identifier

_BRACKETED = (tree.TupleExpr, tree.ObjectExpr, tree.Call, tree.For)
_AMBIGUOUS = "# JSON does not tell whether this is an argument or a block."


class NotNative(Exception):
    """JSON content that the native syntax cannot say for certain."""


class NativeWriter(NamedTuple):
    """Writes blocks, bodies and values in the native syntax.

    `margin` is the indent of the line on which a text starts; the text does not include it.
    A `lenient` writer is for readers: it writes ambiguous JSON as an argument, and says so.
    """

    comments: CommentIndex
    newline: str = "\n"
    lenient: bool = False

    def part(self, part: Part, holder: BlockEdit, margin: str, width: int = 0) -> str:
        """One item or edited block, with its comments."""
        if isinstance(part, BlockEdit):
            return self.block(part, margin)
        text = self._item(part, holder.context, margin, width)
        own = self.comments[part]
        above = [*own.above, *own.beside]
        # Only one comment fits on a line, and a heredoc's closing word must be alone on its own.
        if own.beside and "\n" not in text:
            text += " " + self._text(above.pop(len(own.above)))
        return self.comment_lines(above, margin) + text

    def comment_lines(self, comments: Sequence[Span], margin: str) -> str:
        """Comments to put where a line's text starts, so that they come to stand above it."""
        return "".join(self._text(comment) + self.newline + margin for comment in comments)

    def _text(self, comment: Span) -> str:
        return re.sub(r"\r?\n", self.newline, comment.text)

    def block(self, edit: BlockEdit, margin: str = "") -> str:
        header = " ".join([edit.block.type, *map(hcl_quote, edit.block.labels)])
        return (
            f"{self.comment_lines(edit.gained.above, margin)}{header} {self.braces(edit, margin)}"
        )

    def braces(self, edit: BlockEdit, margin: str) -> str:
        inner = margin + INDENT
        own = [] if edit.is_new else self.comments[edit.block].inside
        body = "".join(inner + self._text(c) + self.newline for c in own + edit.gained.inside)
        body += self.body(edit.body, edit, inner)
        return f"{{{self.newline}{body}{margin}}}" if body else "{}"

    def body(self, parts: Sequence[Part], holder: BlockEdit, margin: str) -> str:
        """Whole lines, laid out as `terraform fmt` would."""
        parts = resolved(parts, holder)
        is_single_line = [
            isinstance(part, Argument) and "\n" not in self._item(part, holder.context, margin)
            for part in parts
        ]
        widths = aligned([item_of(part).name for part in parts], is_single_line)
        lines = []
        previous = None
        for part, width in zip(parts, widths, strict=True):
            # A blank line sets each nested block apart.
            if previous and not (isinstance(previous, Argument) and isinstance(part, Argument)):
                lines.append(self.newline)
            lines.append(f"{margin}{self.part(part, holder, margin, width)}{self.newline}")
            previous = part
        return "".join(lines)

    def _item(self, item: Item, context: BodyContext, margin: str, width: int = 0) -> str:
        if not (self.lenient or is_identifier(item.name)):
            raise NotNative
        if isinstance(item, Block):
            if item.json:
                return self.block(BlockEdit(item, context.inside(item)), margin)
            return self._moved(item.span, item, margin)
        value = self.value(item, margin)
        is_aligned = "\n" not in value or value.startswith("<<")
        name = item.name.ljust(width) if is_aligned else item.name
        text = f"{name} = {value}"
        if context.resolve(item) is not None:
            return text
        if not self.lenient:
            raise NotNative
        return f"{_AMBIGUOUS}{self.newline}{margin}{text}"

    def value(self, argument: Argument, margin: str) -> str:
        if argument.json:
            return self._expression(argument.expr, margin)
        return self._moved(argument.expr.span, argument, margin)

    def _moved(self, span: Span, item: Item, margin: str) -> str:
        """Native text with another indent and other line ends. A heredoc's are part of it."""
        kept = [node for argument in arguments_in([item]) for node in heredocs(argument.expr)]
        old_margin = margin_at(span.source.text, item.start)

        def line_break(found: re.Match[str]) -> str:
            offset = span.start + found.start()
            if any(node.start <= offset < node.end for node in kept):
                return found[0]
            is_blank = found.string.startswith(("\n", "\r\n"), found.end())
            return self.newline if is_blank else self.newline + margin

        return re.sub(rf"\r?\n(?:{old_margin})?", line_break, span.text)

    def _expression(self, expr: Expr, margin: str) -> str:
        """A JSON value, whose strings are already read as the argument's kind demands."""
        is_in_string = expr.source.within is not None
        match expr:
            case tree.Invalid():
                if not self.lenient:
                    raise NotNative
                return expr.span.text
            case tree.Literal(value=str(text)):
                return hcl_quote(text)
            case tree.Template():
                return native_template(expr)
            case tree.Wrapped() if is_in_string:
                return _bare(expr.inner)
            case tree.TupleExpr() if not is_in_string:
                return self._tuple(expr, margin)
            case tree.ObjectExpr() if not is_in_string:
                return self._object(expr, margin)
        return _bare(expr)

    def _tuple(self, expr: tree.TupleExpr, margin: str) -> str:
        texts = [self._expression(item, margin + INDENT) for item in expr.items]
        return tuple_text(texts, margin, self.newline)

    def _object(self, expr: tree.ObjectExpr, margin: str) -> str:
        keys = [self._key(key) for key, _ in expr.items]
        texts = [self._expression(value, margin + INDENT) for _, value in expr.items]
        return object_text(keys, texts, margin, self.newline)

    def _key(self, key: Expr) -> str:
        if isinstance(key, tree.Literal) and isinstance(key.value, str):
            return hcl_key(key.value)
        text = self._expression(key, "")
        return f"({text})" if isinstance(key, tree.Wrapped) else text


def resolved(parts: Sequence[Part], holder: BlockEdit) -> list[Part]:
    """`parts`, with each JSON property that is known to hold blocks read as those."""
    found: list[Part] = []
    for part in parts:
        if isinstance(part, BlockEdit):
            found.append(part)
            continue
        for item in holder.context.resolve(part) or [part]:
            if isinstance(item, Argument) or not item.is_empty_json:
                found.append(item)
    return found


def _bare(expr: Expr) -> str:
    """An expression from inside a JSON string, where line ends mean nothing."""
    text = enclosed(expr)
    return f"({text})" if "\n" in text and not isinstance(expr, _BRACKETED) else text
