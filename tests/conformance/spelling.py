"""Writes generated blocks in either syntax. It shares no code with what it tests."""

import json
from itertools import groupby
from typing import NamedTuple


class Block(NamedTuple):
    """`body` holds blocks, and pairs of a name and a `Code` or plain data."""

    header: tuple
    body: list


class Code(NamedTuple):
    """An expression, as native text and as the content of a JSON string."""

    native: str
    json: str


def code(text):
    return Code(text, f"${{{text}}}")


def keyword(text):
    """A reference or a type, which JSON writes with no `${ }`."""
    return Code(text, text)


def native_file(blocks, random):
    text = "\n".join(_native_block(block, "", random) for block in blocks)
    text = random.choice(["", "", "", "# A comment.\n", "\ufeff"]) + text
    if random.random() < 0.1:
        text = text.removesuffix("\n")
    return text.replace("\n", "\r\n") if random.random() < 0.1 else text


def _native_block(block, margin, random):
    type, *labels = block.header
    header = " ".join(
        [type, *(label if random.random() < 0.1 else f'"{label}"' for label in labels)]
    )
    inner = margin + random.choice(["  ", "  ", "  ", "\t"])
    lines = [_native_item(item, inner, random) for item in block.body]
    text = "".join(lines)
    is_short = text.count("\n") < 2 and not any(isinstance(item, Block) for item in block.body)
    if is_short and "#" not in text and random.random() < 0.4:
        return f"{margin}{header} {{ {text.strip()} }}\n"
    return f"{margin}{header} {{\n{text}{margin}}}\n"


def _native_item(item, margin, random):
    if isinstance(item, Block):
        return _native_block(item, margin, random)
    text = _native_value(item[1])
    comment = "" if text.endswith("\n") else random.choice([""] * 8 + [" # why", " /* why */"])
    return f"{margin}{item[0]} = {text.removesuffix(chr(10))}{comment}\n"


def _native_value(value):
    if isinstance(value, Code):
        return value.native
    if isinstance(value, list):
        return f"[{', '.join(map(_native_value, value))}]"
    if isinstance(value, dict):
        pairs = (f"{_native_value(key)} = {_native_value(item)}" for key, item in value.items())
        # A heredoc's line end is a separator already.
        return "{ " + "".join(p if p.endswith("\n") else f"{p}, " for p in pairs) + "}"
    return json.dumps(value, ensure_ascii=False)


def json_file(blocks, random):
    return _json_body(blocks, random) + "\n"


def _json_body(body, random):
    """Runs of one block type share a key. A type that comes again repeats its key."""
    members = [("//", '"A comment."')] if random.random() < 0.1 else []
    for name, run in groupby(body, lambda item: item[0][0] if isinstance(item, Block) else item[0]):
        items = list(run)
        if isinstance(items[0], Block):
            texts = [_json_block(item, random) for item in items]
            is_list = len(texts) > 1 or random.random() < 0.3
            members.append((name, f"[{', '.join(texts)}]" if is_list else texts[0]))
        else:
            members += [(name, json.dumps(_json_value(value))) for _, value in items]
    inside = "".join(f',\n"{name}": {text}' for name, text in members)[1:]
    return "{" + inside.replace("\n", "\n  ") + "\n}"


def _json_block(block, random):
    text = _json_body(block.body, random)
    for label in reversed(block.header[1:]):
        text = f'{{"{label}": {text}}}'
    return text


def _json_value(value):
    if isinstance(value, Code):
        return value.json
    if isinstance(value, list):
        return list(map(_json_value, value))
    if isinstance(value, dict):
        return {_json_value(key): _json_value(item) for key, item in value.items()}
    return value
