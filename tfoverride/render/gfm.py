"""Users' text in GitHub's Markdown, where it must not format, link, mention or close anything."""

import html
import re
from collections.abc import Sequence

from tfoverride.render.escape import printable

# A run of characters up to a space, where a space between backticks does not count.
_WORD = re.compile(r"(?:`[^`]+`|\S)+")
_CLOSING_PUNCTUATION = ",.;:?)"
# Words that Markdown leaves alone, and code spans that are already whole.
_HARMLESS = re.compile(r"\(?(?:[A-Za-z0-9']+(?:-[A-Za-z]+)*|`[^`]+`|[={}]|)")


def _longest_backticks(text: str) -> int:
    return max((len(run) for run in re.findall("`+", text)), default=0)


def code(text: str) -> str:
    """A code span. Nothing in one is formatted, linked or taken for a mention."""
    text = printable(text)
    ticks = "`" * (_longest_backticks(text) + 1)
    if "`" in text or not text:
        # Markdown takes these spaces off again.
        text = f" {text} "
    return f"{ticks}{text}{ticks}"


def table_code(text: str) -> str:
    """A code span for a table, where `|` would end the cell even between backticks."""
    return code(text.replace("|", "\\u007c"))


def html_code(text: str) -> str:
    """Code within HTML, such as a `<summary>`, where Markdown is not read."""
    return f"<code>{html.escape(printable(text))}</code>"


def prose(text: str) -> str:
    """A sentence that may hold users' names, for the middle of a line.

    Each word that is not plain becomes code, since a backslash does not stop `@name` or `#1`.
    """
    return _WORD.sub(_inert_word, printable(text))


def _inert_word(found: re.Match[str]) -> str:
    word = found[0].rstrip(_CLOSING_PUNCTUATION)
    if _HARMLESS.fullmatch(word):
        return found[0]
    return code(word) + found[0].removeprefix(word)


def fence_for(lines: Sequence[str]) -> str:
    """A fence that none of the lines can close."""
    return "`" * max(3, _longest_backticks("\n".join(lines)) + 1)
