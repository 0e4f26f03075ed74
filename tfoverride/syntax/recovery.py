"""Where parsing can go on after an error, without causing errors of its own."""

import re

_TOP_LEVEL = (
    "resource|data|ephemeral|action|module|variable|output|locals|provider|terraform"
    "|moved|removed|import|check"
)
# A header counts only outside strings, comments, heredocs and the two sides of a conflict.
_LANDMARK = (
    r'"(?>(?:[^"\\\n]++|\\.)*)"?|(?:#|//).*|/\*[\s\S]*?(?:\*/|\Z)'
    r"|^<{7}[\s\S]*?(?:^>{7}|\Z)"
    r"|<<-?(?P<marker>[\w-]++)\r?\n[\s\S]*?(?:^[ \t]*+(?P=marker)[ \t]*+\r?$|\Z)"
    rf'|^(?P<header>(?:{_TOP_LEVEL})\b)(?=[ \t"“”\w-]*+\{{)'
)


def next_block(text: str, start: int, error: int) -> int | None:
    """The offset of the first unindented header after `error`, in an item from `start` on."""
    for found in re.compile(_LANDMARK, re.MULTILINE).finditer(text, start):
        if found["header"] and found.start() > error:
            return found.start()
    return None
