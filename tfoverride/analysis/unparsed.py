"""Masking text that has no tree: a block with a syntax error, or a file of inputs."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

from tfoverride.analysis.secret_names import is_secret_name
from tfoverride.source import Source
from tfoverride.syntax.body import Item

Range: TypeAlias = tuple[int, int]

_STRUCTURE = (
    r'\ufeff?\s*(?:[\w-]+(?:\s+"?[\w${}.-]+"?)*\s*\{\s*\}?|[{}\[\](),\s]*|[<=>|]{7}.*|`.*)\s*'
)
_NAME = r'\s*"?[\w.-]+"?\s*[=:][ \t]*'
_STRING = r"""["“”'‘’]((?:[^"“”\\\r\n]|\\.)*+)["“”]?(\s*:(?!:))?"""


def secrets_in_unparsed(source: Source, items: list[Item], names: list[str] | None) -> list[Range]:
    """Strings are hidden between `items`. All values are, where there is any sign of a secret.

    `names` are the module's sensitive blocks, or None if they are not known.
    """
    text = source.text
    edges = [(0, 0), *sorted((item.start, item.end) for item in items), (len(text), len(text))]
    found: list[Range] = []
    for (_, start), (end, _) in pairwise(edges):
        words = set(re.findall(r"[\w-]+", text[start:end]))
        is_suspect = names is None or not words.isdisjoint(["sensitive", "ephemeral", *names])
        found += _in_lines(text, start, end, is_suspect or any(map(is_secret_name, words)))
    return found


def _in_lines(text: str, start: int, end: int, is_suspect: bool) -> Iterator[Range]:
    marker = None
    for line in re.compile(r"[^\r\n]+").finditer(text, start, end):
        offset, content = line.start(), line[0]
        if "\0" in content or (marker and content.strip() != marker):
            yield line.span()
            continue
        heredoc = re.search(r"<<-?(\w+)\s*$", content)
        marker = heredoc and heredoc[1]
        if len(content) < 300 and re.fullmatch(_STRUCTURE, content):
            continue
        if is_suspect:
            name = re.match(_NAME, content)
            yield (
                offset + (name.end() if name else len(content) - len(content.lstrip())),
                line.end(),
            )
            continue
        for string in re.finditer(_STRING, content):
            if string[1] and not (string[2] and content[: string.start()].strip() in ("", "{")):
                yield offset + string.start(1), offset + string.end(1)
