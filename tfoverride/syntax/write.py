"""HCL for what was written in JSON, so that a diff has one syntax. It is only for reading."""

import re
from collections.abc import Callable

from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.layout import INDENT, object_text, tuple_text
from tfoverride.syntax.scanner import name_end
from tfoverride.syntax.tree import Expr

# Gives the text to show in place of a span that is secret, and None for any other.
Mask = Callable[[Span], str | None]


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
