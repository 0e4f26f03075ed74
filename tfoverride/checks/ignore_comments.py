"""Accepting a finding: `# tfoverride:ignore CODE` on or above its line."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tfoverride.catalogue import Page
from tfoverride.diagnostics import Diagnostic, Label, Severity
from tfoverride.module.load import ConfigFile
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.walk import walk
from tfoverride.wording import did_you_mean

_MARKER = "tfoverride:ignore"
_COMMENT = rf"(?:#|//)[ \t]*{_MARKER}\b[ \t]*((?:[\w-]+(?:[ \t]*,[ \t]*[\w-]+)*)?)"

UNKNOWN_IGNORE = Page(
    "unknown-ignore",
    """A `tfoverride:ignore` comment names no rule or check.

    main.tf:
        locals { size = 1 }
    override.tf:
        # tfoverride:ignore lost-kyes
        locals { size = 2 }
    """,
    Severity.WARNING,
)
UNUSED_IGNORE = Page(
    "unused-ignore",
    """A `tfoverride:ignore` comment accepts nothing. Errors cannot be accepted.

    main.tf:
        locals { size = 1 }
    override.tf:
        # tfoverride:ignore lost-keys
        locals { size = 2 }
    """,
    Severity.NOTE,
)


class Acceptance(NamedTuple):
    code: str
    comment: Span
    lines: range

    @property
    def covers(self) -> list[tuple[str, str, int]]:
        return [(self.code, self.comment.source.path, line) for line in self.lines]


def unknown_code(code: str, codes: Collection[str]) -> str:
    return did_you_mean(code, codes, "`tfoverride rules` lists the names")


def apply_comments(
    found: list[Diagnostic],
    files: list[ConfigFile],
    skipped: Collection[str],
    codes: Collection[str],
) -> list[Diagnostic]:
    """`found` less what the comments accept. Checks that were `skipped` had no chance to match."""
    acceptances = [acceptance for file in files for acceptance in _acceptances(file)]
    if not acceptances:
        return found
    accepted = {key for acceptance in acceptances for key in acceptance.covers}
    keys = {d: (d.code, d.at.span.source.path, d.at.span.line) for d in found}
    used = {key for d, key in keys.items() if key in accepted and d.severity is not Severity.ERROR}
    kept = [d for d, key in keys.items() if key not in used or d.severity is Severity.ERROR]
    for acceptance in acceptances:
        code, at = acceptance.code, Label(acceptance.comment)
        if code not in codes:
            message = f"there is no rule or check `{code}`" if code else "the comment names no code"
            help = unknown_code(code, codes)
            kept.append(Diagnostic("unknown-ignore", Severity.WARNING, message, at, (), help))
        elif code not in skipped and used.isdisjoint(acceptance.covers):
            message = f"no `{code}` warning or note is on this line or the next"
            kept.append(Diagnostic("unused-ignore", Severity.NOTE, message, at, (), "remove it"))
    return kept


def _acceptances(file: ConfigFile) -> Iterator[Acceptance]:
    source = file.source
    if _MARKER not in source.text or source.is_json:
        return
    strings = [
        expr
        for argument in arguments_in(file.items)
        if _MARKER in argument.span.text
        for expr in walk(argument.expr)
        if isinstance(expr, tree.Literal)
    ]
    for found in re.finditer(_COMMENT, source.text):
        if any(string.start <= found.start() < string.end for string in strings):
            continue
        comment = Span(source, *found.span())
        first = last = comment.line
        # A comment on a line of its own reaches past other comments to the next line of code.
        while last < len(source.line_starts) and _is_comment(source.line_span(last).text):
            last += 1
        for code in re.split(r"[ \t]*,[ \t]*", found[1]):
            yield Acceptance(code, comment, range(first, last + 1))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//"))
