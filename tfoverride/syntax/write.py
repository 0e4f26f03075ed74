"""HCL for what was written in JSON, so that a diff has one syntax. It is only for reading."""

import re
from collections.abc import Callable
from typing import Any

from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.scanner import name_end
from tfoverride.syntax.tree import Expr

# Gives the text to show in place of a span that is secret, and None for any other.
Mask = Callable[[Span], str | None]


def block_header(block: Block) -> str:
    labels = (re.sub(r'["\\]', r"\\\g<0>", label) for label in block.labels)
    return " ".join([block.type, *(f'"{label}"' for label in labels)])


def json_value(expr: Expr, mask: Mask) -> str:
    texts: list[str] = []
    outline = _outline(expr, mask, texts)
    if isinstance(outline, str):
        return texts[0]
    if isinstance(outline, list) and all(isinstance(item, str) for item in outline):
        return f"[{', '.join(texts)}]"
    import hcl2

    layout = str(hcl2.dumps({"v": outline})).strip().removeprefix("v = ")
    pending = iter(texts)
    return re.sub(r"\w+", lambda _: next(pending), layout)


def json_block(block: Block, mask: Mask) -> str:
    if block.is_empty_json:
        return f"{block_header(block)}: {block.span.text}"
    lines = []
    for item in block.body:
        if isinstance(item, Argument):
            lines += f"{item.name} = {json_value(item.expr, mask)}".split("\n")
        else:
            lines += json_block(item, mask).split("\n")
    return "\n".join([f"{block_header(block)} {{", *(f"  {line}" for line in lines), "}"])


def _outline(expr: Expr, mask: Mask, texts: list[str]) -> Any:
    """Data with a stand-in name for each key and leaf, whose real texts go to `texts` in order.

    python-hcl2 would parse any template that it is given, and it refuses some valid ones.
    """
    if isinstance(expr, tree.TupleExpr | tree.ObjectExpr) and not (
        expr.source.within or mask(expr.span)
    ):
        if isinstance(expr, tree.TupleExpr):
            return [_outline(item, mask, texts) for item in expr.items]
        members = {}
        for position, (key, value) in enumerate(expr.items):
            texts.append(_key(key, mask))
            # As wide as the key, so that the `=` signs line up.
            name = f"{chr(ord('a') + position % 26)}{position // 26 or ''}"
            name = name.ljust(len(texts[-1]), "_")
            members[name] = _outline(value, mask, texts)
        return members
    texts.append(_leaf(expr, mask))
    return "x"


def _leaf(expr: Expr, mask: Mask) -> str:
    if (masked := mask(expr.span.in_file)) is not None:
        return masked
    if not expr.source.within:
        return expr.span.text
    text = expr.source.text
    if isinstance(expr, tree.Wrapped) and text.startswith("${"):
        return " ".join(expr.inner.span.text.split("\n"))
    return expr.source.within.text if isinstance(expr, tree.Template | tree.Literal) else text


def _key(key: Expr, mask: Mask) -> str:
    text = _leaf(key, mask)
    bare = text.strip('"')
    if isinstance(key, tree.Literal) and bare and name_end(bare, 0) == len(bare):
        return bare
    return text if text.startswith(('"', "(")) else f"({text})"
