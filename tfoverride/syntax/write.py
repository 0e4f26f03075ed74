"""HCL text, laid out as `terraform fmt` would leave it. A diff shows JSON in this syntax too.

`margin` is the indent of the line on which a text starts, and the text does not include it. The
texts of the elements must have been written for the margin one `INDENT` further in.
"""

import re
from collections.abc import Callable, Sequence

from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.scanner import name_end
from tfoverride.syntax.tree import Expr

# Gives the text to show in place of a span that is secret, and None for any other.
Mask = Callable[[Span], str | None]
INDENT = "  "
_LINE_WIDTH = 80


def block_header(block: Block) -> str:
    labels = (re.sub(r'["\\]', r"\\\g<0>", label) for label in block.labels)
    return " ".join([block.type, *(f'"{label}"' for label in labels)])


def native_value(expr: Expr, mask: Mask, margin: str = "") -> str:
    # Brackets inside a JSON string are native already, and a secret is hidden whole.
    if expr.source.within or mask(expr.span):
        return _leaf(expr, mask)
    inner = margin + INDENT
    if isinstance(expr, tree.TupleExpr):
        return tuple_text([native_value(item, mask, inner) for item in expr.items], margin)
    if isinstance(expr, tree.ObjectExpr):
        keys = [_key(key, mask) for key, _ in expr.items]
        values = [native_value(value, mask, inner) for _, value in expr.items]
        return object_text(keys, values, margin)
    return _leaf(expr, mask)


def native_block(block: Block, mask: Mask) -> str:
    if block.is_empty_json:
        return f"{block_header(block)}: {block.span.text}"
    lines = []
    for item in block.body:
        if isinstance(item, Argument):
            lines += f"{item.name} = {native_value(item.expr, mask)}".split("\n")
        else:
            lines += native_block(item, mask).split("\n")
    return "\n".join([f"{block_header(block)} {{", *(INDENT + line for line in lines), "}"])


def _leaf(expr: Expr, mask: Mask) -> str:
    if (masked := mask(expr.span.in_file)) is not None:
        return masked
    if not expr.source.within:
        return expr.span.text
    text = expr.source.text
    if isinstance(expr, tree.Wrapped) and text.startswith("${"):
        return " ".join(expr.inner.span.text.split("\n"))
    if isinstance(expr, tree.Template | tree.Literal):
        # JSON's quotes and escapes will do for reading.
        return expr.source.within.text
    return text


def _key(key: Expr, mask: Mask) -> str:
    text = _leaf(key, mask)
    bare = text.strip('"')
    if isinstance(key, tree.Literal) and bare and name_end(bare, 0) == len(bare):
        return bare
    return text if text.startswith(('"', "(")) else f"({text})"


def tuple_text(elements: Sequence[str], margin: str, newline: str = "\n") -> str:
    """On one line if that fits, and otherwise one element to a line."""
    line = f"[{', '.join(elements)}]"
    if "\n" not in line and len(line) <= _LINE_WIDTH:
        return line
    lines = "".join(f"{margin}{INDENT}{element},{newline}" for element in elements)
    return f"[{newline}{lines}{margin}]"


def object_text(
    keys: Sequence[str], values: Sequence[str], margin: str, newline: str = "\n"
) -> str:
    if not keys:
        return "{}"
    widths = aligned(keys, ["\n" not in value for value in values])
    lines = "".join(
        f"{margin}{INDENT}{key.ljust(width)} = {value}{newline}"
        for key, width, value in zip(keys, widths, values, strict=True)
    )
    return f"{{{newline}{lines}{margin}}}"


def aligned(keys: Sequence[str], is_single_line: Sequence[bool]) -> list[int]:
    """The width of each key, so that the `=` signs of adjacent one-line values line up."""
    widths: list[int] = []
    run: list[int] = []
    for key, is_single in zip(keys, is_single_line, strict=True):
        if is_single:
            run.append(len(key))
        else:
            widths += [max(run, default=0)] * len(run)
            widths.append(len(key))
            run = []
    return widths + [max(run, default=0)] * len(run)
