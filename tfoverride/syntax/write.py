"""HCL for what was written in JSON, so that a diff has one syntax. It is only for reading."""

import json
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
    return " ".join(
        [block.type, *(json.dumps(label, ensure_ascii=False) for label in block.labels)]
    )


def json_value(expr: Expr, mask: Mask) -> str:
    data = _data(expr, mask)
    if isinstance(data, str):
        return data
    if isinstance(data, list) and all(isinstance(item, str) for item in data):
        return f"[{', '.join(data)}]"
    import hcl2

    return str(hcl2.dumps({"v": data})).strip().removeprefix("v = ")


def json_block(block: Block, mask: Mask) -> str:
    if block.hollow:
        return f"{block_header(block)}: {block.span.text}"
    lines = []
    for item in block.body:
        if isinstance(item, Argument):
            lines += f"{item.name} = {json_value(item.expr, mask)}".split("\n")
        else:
            lines += json_block(item, mask).split("\n")
    return "\n".join([f"{block_header(block)} {{", *(f"  {line}" for line in lines), "}"])


def _data(expr: Expr, mask: Mask) -> Any:
    """python-hcl2 prints strings as they are given, so each is quoted here, on one line."""
    if (masked := mask(expr.span.in_file)) is not None:
        return masked
    if expr.source.within:
        text = expr.source.text
        if isinstance(expr, tree.Wrapped) and text.startswith("${"):
            return " ".join(expr.inner.span.text.split("\n"))
        return expr.source.within.text if isinstance(expr, tree.Template | tree.Literal) else text
    if isinstance(expr, tree.TupleExpr):
        return [_data(item, mask) for item in expr.items]
    if isinstance(expr, tree.ObjectExpr):
        return {_key(key, mask): _data(value, mask) for key, value in expr.items}
    return expr.span.text


def _key(key: Expr, mask: Mask) -> str:
    text = str(_data(key, mask))
    bare = text.strip('"')
    is_name = bare and name_end(bare, 0) == len(bare) and not bare.startswith("__")
    return (
        bare
        if is_name and isinstance(key, tree.Literal)
        else text
        if text[0] in '"('
        else f"({text})"
    )
