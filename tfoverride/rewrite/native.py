"""Edited blocks in the native syntax. What is native already keeps its own text."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tfoverride.records import Record
from tfoverride.rewrite.block_edits import BlockEdit, BodyContext, Part, declared, item_of
from tfoverride.rewrite.comments import CommentIndex, first_directive
from tfoverride.rewrite.edits import (
    TextEdit,
    after_brace,
    is_one_line,
    line_start,
    margin_at,
    next_line,
    starts_line,
)
from tfoverride.rewrite.templates import enclosed, heredocs, native_template
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.write import INDENT, aligned, object_text, tuple_text
from tfoverride.values.text import hcl_key, hcl_quote, is_identifier

_BRACKETED = (tree.TupleExpr, tree.ObjectExpr, tree.Call, tree.For)
_AMBIGUOUS = "# JSON does not tell whether this is an argument or a block."


class NotNative(Exception):
    """JSON content that the native syntax cannot say for certain."""


class NativeWriter(Record):
    """Writes blocks, bodies and values in the native syntax.

    `margin` is the indent of the line on which a text starts; the text does not include it.
    A `lenient` writer is for readers: it writes ambiguous JSON as an argument, and says so.
    """

    comments: CommentIndex
    newline: str = "\n"
    lenient: bool = False

    def splice(self, edit: BlockEdit) -> Iterator[TextEdit]:
        """The changes to the text of a native base block that carry out its edit."""
        block = edit.block
        if edit.gained.above:
            start = first_directive(self.comments[block].above, block)
            lines = self.lines(edit.gained.above, margin_at(block.source.text, block.start))
            yield TextEdit(start, start, lines)
        if is_one_line(block):
            yield from self._splice_one_line(edit)
            return
        yield from self._additions(edit)
        for item, written in edit.replacements.items():
            parts = _resolved(written, edit)
            old = self._extent(item)
            if not parts:
                yield _removal(item.source.text, old)
            elif isinstance(parts[0], BlockEdit):
                yield from self.splice(parts[0])
            else:
                margin = margin_at(item.source.text, old.start)
                texts = [self._part(part, edit, margin, _name_width(item)) for part in parts]
                yield old._replace(text=f"{self.newline * 2}{margin}".join(texts))

    def _splice_one_line(self, edit: BlockEdit) -> Iterator[TextEdit]:
        """A block on one line holds one argument, so it may need more lines."""
        block = edit.block
        if not (edit.replacements or edit.added or edit.gained.inside):
            return
        margin = margin_at(block.source.text, block.start)
        braces = self._braces(edit, margin)
        match block.body, _resolved(edit.body, edit):
            case [Argument() as old], [Argument() as new] if old.name == new.name:
                has_comments = self.comments[old].beside or self.comments[new].beside
                if braces.count("\n") == 2 and not has_comments:
                    yield TextEdit(old.expr.start, old.expr.end, self._value(new, margin))
                    return
        end = max([block.end, *(self._extent(item).end for item in block.body)])
        yield TextEdit(block.header.end, end, f" {braces}")

    def _additions(self, edit: BlockEdit) -> Iterator[TextEdit]:
        """Comments go first, arguments before the base's first block, and blocks last."""
        block = edit.block
        text = block.source.text

        def after(items: Sequence[Item], lines: str) -> TextEdit:
            offset = _line_after(text, items[-1].end if items else after_brace(block))
            return TextEdit(offset, offset, lines)

        margin = margin_at(text, block.start) + INDENT
        if block.body and starts_line(text, block.body[0].start):
            margin = margin_at(text, block.body[0].start)
        for comment in edit.gained.inside:
            yield after([], margin + self.lines([comment]))
        added = _resolved(edit.added, edit)
        if arguments := [part for part in added if isinstance(part, Argument)]:
            old = list(takewhile(lambda item: isinstance(item, Argument), block.body))
            gap = self.newline if block.body and not old else ""
            yield after(old, self._body(arguments, edit, margin) + gap)
        if blocks := [part for part in added if not isinstance(part, Argument)]:
            gap = self.newline if block.body or arguments else ""
            yield after(block.body, gap + self._body(blocks, edit, margin))

    def _extent(self, item: Item) -> TextEdit:
        """The text of a base's item with its comments, which go when it does."""
        spans = [item.span, *self.comments[item].above, *self.comments[item].beside]
        return TextEdit(min(span.start for span in spans), max(span.end for span in spans))

    def block(self, edit: BlockEdit, margin: str = "") -> str:
        """The whole of a block that has no native text to splice."""
        header = " ".join([edit.block.type, *map(hcl_quote, edit.block.labels)])
        return f"{self.lines(edit.gained.above, margin)}{header} {self._braces(edit, margin)}"

    def _braces(self, edit: BlockEdit, margin: str) -> str:
        inner = margin + INDENT
        own = [] if edit.is_new else self.comments[edit.block].inside
        body = "".join(inner + self.lines([comment]) for comment in own + edit.gained.inside)
        body += self._body(edit.body, edit, inner)
        return f"{{{self.newline}{body}{margin}}}" if body else "{}"

    def _body(self, parts: Sequence[Part], holder: BlockEdit, margin: str) -> str:
        """Whole lines, laid out as `terraform fmt` would."""
        parts = _resolved(parts, holder)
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
            lines.append(f"{margin}{self._part(part, holder, margin, width)}{self.newline}")
            previous = part
        return "".join(lines)

    def _part(self, part: Part, holder: BlockEdit, margin: str, width: int) -> str:
        """One item or edited block, with its comments."""
        if isinstance(part, BlockEdit):
            return self.block(part, margin)
        text = self._item(part, holder.context, margin, width)
        own = self.comments[part]
        above = [*own.above, *own.beside]
        # Only one comment fits on a line, and a heredoc's closing word must be alone on its own.
        if own.beside and "\n" not in text:
            text += " " + self._text(above.pop(len(own.above)))
        return self.lines(above, margin) + text

    def lines(self, comments: Sequence[Span], margin: str = "") -> str:
        """Comments to put where a line's text starts, so that they come to stand above it."""
        return "".join(self._text(comment) + self.newline + margin for comment in comments)

    def _text(self, comment: Span) -> str:
        return re.sub(r"\r?\n", self.newline, comment.text)

    def _item(self, item: Item, context: BodyContext, margin: str, width: int = 0) -> str:
        if not (self.lenient or is_identifier(item.name)):
            raise NotNative
        if isinstance(item, Block):
            if item.json:
                return self.block(BlockEdit(item, context.inside(item)), margin)
            return self._moved(item.span, item, margin)
        value = self._value(item, margin)
        is_aligned = "\n" not in value or value.startswith("<<")
        name = item.name.ljust(width) if is_aligned else item.name
        text = f"{name} = {value}"
        if context.resolve(item) is not None:
            return text
        if not self.lenient:
            raise NotNative
        return f"{_AMBIGUOUS}{self.newline}{margin}{text}"

    def _value(self, argument: Argument, margin: str) -> str:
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
                texts = [self._expression(item, margin + INDENT) for item in expr.items]
                return tuple_text(texts, margin, self.newline)
            case tree.ObjectExpr() if not is_in_string:
                keys = [self._key(key) for key, _ in expr.items]
                texts = [self._expression(value, margin + INDENT) for _, value in expr.items]
                return object_text(keys, texts, margin, self.newline)
        return _bare(expr)

    def _key(self, key: Expr) -> str:
        if isinstance(key, tree.Literal) and isinstance(key.value, str):
            return hcl_key(key.value)
        text = self._expression(key, "")
        return f"({text})" if isinstance(key, tree.Wrapped) else text


def _resolved(parts: Sequence[Part], holder: BlockEdit) -> list[Part]:
    """`parts`, with each JSON property that is known to hold blocks read as those."""
    found: list[Part] = []
    for part in parts:
        found += (isinstance(part, Argument) and holder.context.resolve(part)) or [part]
    return declared(found)


def _bare(expr: Expr) -> str:
    """An expression from inside a JSON string, where line ends mean nothing."""
    text = enclosed(expr)
    return f"({text})" if "\n" in text and not isinstance(expr, _BRACKETED) else text


def _name_width(old: Item) -> int:
    """The width to pad a new name to. It keeps the `=` where it is, in line with its neighbours."""
    if isinstance(old, Block):
        return 0
    gap = old.source.text[old.name_end : old.expr.start]
    spaces = len(gap) - len(gap.lstrip(" "))
    return len(old.name) + spaces - 1


def _line_after(text: str, offset: int) -> int:
    end = next_line(text, offset)
    assert end is not None
    return end


def _removal(text: str, old: TextEdit) -> TextEdit:
    if not starts_line(text, old.start):
        return old
    start = line_start(text, old.start)
    end = _line_after(text, old.end)
    line_above = line_start(text, start - 1)
    is_blank_above = not text[line_above:start].strip()
    is_blank_or_brace_below = re.compile(r"[ \t]*[\r\n}]").match(text, end)
    # The blank line that set the item apart would be left with nothing to do.
    if is_blank_above and is_blank_or_brace_below:
        return TextEdit(line_above, end)
    return TextEdit(start, end)
