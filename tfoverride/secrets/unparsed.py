"""Masking text that has no tree, which is mostly a block with a syntax error."""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from itertools import pairwise

from tfoverride.merge.model import Merge
from tfoverride.merge.sources import implied_source
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.providers.schema import Schemas
from tfoverride.secrets.names import guess, sensitive_names
from tfoverride.secrets.text import Range, secrets_in_text
from tfoverride.source import Source
from tfoverride.syntax.body import Item

FLAGS = frozenset(("sensitive", "ephemeral"))

# A whole line that holds no value.
_STRUCTURE = (
    # A block's header, perhaps with an empty body.
    r'[\w-]++(?:\s++"?[\w${}.-]+"?)*\s*+\{\s*+\}?'
    # Only brackets and commas.
    r"|[{}\[\](),\s]*+"
    # The marker of a merge conflict, or a Markdown fence that was pasted in.
    r"|[<=>|]{7}.*|`.*"
)
# That pattern may backtrack, and no real header is as long as this.
_LONGEST_STRUCTURE = 300
# The rest of a line that only refers to something. Text that parses shows its references too.
_REFERENCE = (
    r"(?:var|local|data|module|each|[a-z]++_[a-z0-9_]++\.[\w-]++)(?>(?:\.[\w-]++)+)[\s,\])]*+"
)
# `name = ` or `"name": ` at the start of a line.
_NAME = r'\s*+"?[\w.-]++"?\s*+[=:][ \t]*+'
# A string in straight or curly quotes, closed or not. A colon after it shows that it is a key.
_STRING = r"""["“”'‘’](?P<text>(?>(?:[^"“”\\\r\n]++|\\.)*))["“”]?(?P<colon>\s*+:(?!:))?"""
# `<<EOT` at the end of a line.
_HEREDOC_START = r"<<-?(\w++)$"
WORD = r"[\w-]+"
_LINE = r"[^\r\n]+"


class Hide(IntEnum):
    """How much of a broken text is hidden. Each level includes the ones before it."""

    EVIDENT = 0
    STRINGS = 1
    VALUES = 2
    KEYS = 3


def gaps(source: Source, items: Sequence[Item]) -> list[Range]:
    """The stretches before, between and after the items that could be read."""
    size = len(source.text)
    edges = [(0, 0), *sorted((item.start, item.end) for item in items), (size, size)]
    return [(start, end) for (_, start), (end, _) in pairwise(edges)]


def words_in(text: str) -> set[str]:
    return set(re.findall(WORD, text))


def unread_words(merge: Merge) -> Iterator[set[str]]:
    """The words of each stretch of a module's text that could not be parsed."""
    for file in merge.module.files:
        if not file.is_whole:
            for start, end in gaps(file.source, file.items):
                yield words_in(file.source.text[start:end])


def called_for(words: set[str], secret_names: Collection[str], schemas: Schemas) -> Hide:
    """What the words of a stretch call for, given the module's secret variables and locals."""
    if words & FLAGS or not words.isdisjoint(secret_names):
        return Hide.KEYS
    if any(map(guess, words)) or _names_a_sensitive_attribute(words, schemas):
        return Hide.VALUES
    # The called module may hold any input to be sensitive.
    if "module" in words:
        return Hide.STRINGS
    return Hide.EVIDENT


def _names_a_sensitive_attribute(words: set[str], schemas: Schemas) -> bool:
    """Whether the words hold a provider or a type of resource, and a secret attribute of it."""
    for block_type in words.intersection((*RESOURCE_TYPES, "provider")):
        for word in words:
            source = implied_source(word.partition("_")[0])
            schema = schemas.find(source, block_type, word)
            if schema and not words.isdisjoint(sensitive_names(schema)):
                return True
    return False


def in_unparsed(source: Source, start: int, end: int, hide: Hide) -> Iterator[Range]:
    """What to mask in one stretch."""
    for first, last in secrets_in_text(source.text[start:end]):
        yield start + first, start + last
    heredoc_marker = None
    shallowest_indent = end - start
    for line in re.compile(_LINE).finditer(source.text, start, end):
        bare = line[0].strip(" \t\ufeff")
        is_in_heredoc = heredoc_marker is not None and bare != heredoc_marker
        # In UTF-16 no word can be made out, so any line may be secret.
        if is_in_heredoc or "\0" in bare:
            yield line.span()
            continue
        if hide is Hide.EVIDENT:
            continue
        heredoc = re.search(_HEREDOC_START, bare)
        heredoc_marker = heredoc[1] if heredoc else None
        if len(bare) < _LONGEST_STRUCTURE and re.fullmatch(_STRUCTURE, bare):
            continue
        if hide is Hide.STRINGS:
            yield from _strings(line, source.is_json)
            continue
        indent = _indent(line[0])
        shallowest_indent = min(shallowest_indent, indent)
        name = re.match(_NAME, line[0])
        value = line[0][name.end() if name else indent :]
        if hide is Hide.VALUES and not source.is_json and re.fullmatch(_REFERENCE, value):
            continue
        # A name that is indented further than the first is a key inside a value.
        is_secret_key = hide is Hide.KEYS and indent > shallowest_indent
        if name and not is_secret_key:
            yield line.start() + name.end(), line.end()
        else:
            yield line.start() + indent, line.end()


def _strings(line: re.Match[str], is_json: bool) -> Iterator[Range]:
    """The text of each string of a line, but for keys."""
    indent = _indent(line[0])
    for string in re.finditer(_STRING, line[0]):
        # In native syntax, a string before a colon may also be the first arm of a conditional.
        is_key = string["colon"] and (is_json or string.start() == indent)
        if string["text"] and not is_key:
            yield line.start() + string.start("text"), line.start() + string.end("text")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
