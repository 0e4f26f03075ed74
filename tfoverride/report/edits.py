"""How one argument changes, as short edits whose two sides visibly differ.

A string that holds a document is compared as that document, and other long text by line or by
word, so that nobody has to read escapes.
"""

import re
from collections.abc import Iterator
from typing import Any

from tfoverride.alignment import changed_runs
from tfoverride.compare.differences import ABSENT, Difference, differences
from tfoverride.report.documents import decoded, has_document
from tfoverride.report.model import Edit
from tfoverride.syntax.paths import Path
from tfoverride.values.outlines import GAP
from tfoverride.values.printing import UNKNOWN, inline

# Values that are this short together are easier to read whole than as a list of edits.
_SHORT = 60
# How many words and signs of two long strings are shown on each side of a difference.
_CONTEXT = 8
_WIDEST = 160
_TOKEN = re.compile(r"\w{1,20}|\s{1,8}|.", re.DOTALL)


def edits(name: str, old: Any, new: Any, within: str = "") -> Iterator[Edit]:
    """The edits between two sides of plain, masked data that are not the same."""
    whole = Edit(name, _text(old), _text(new), within=within)
    room = 2 * _SHORT if old is ABSENT or new is ABSENT else _SHORT
    is_short = len(f"{whole.before}{whole.after}") <= room and whole.before != whole.after
    old_text, new_text = _as_text(old, new), _as_text(new, old)
    if is_short and not has_document([old, new]):
        yield whole
    elif old_text is not None and new_text is not None:
        yield from _string_edits(whole, old_text, new_text)
    elif found := differences(_as_container(old, new), _as_container(new, old)):
        yield from _part_edits(whole, found)
    else:
        yield whole


def _text(side: Any) -> str | None:
    return None if side is ABSENT else inline(side, _WIDEST)


def _is_unset(side: Any) -> bool:
    return side is ABSENT or side is None


def _as_text(side: Any, other: Any) -> str | None:
    """A side that is not set counts as empty beside a document."""
    if type(side) is str:
        return side
    return "" if _is_unset(side) and type(other) is str and has_document(other) else None


def _as_container(side: Any, other: Any) -> Any:
    """A side that is not set counts as empty beside a map or a list."""
    return type(other)() if _is_unset(side) and isinstance(other, dict | list) else side


def _part_edits(whole: Edit, found: list[Difference]) -> Iterator[Edit]:
    by_path: dict[Path, Difference] = {}
    for each in found:
        # An element that leaves a position, and one that takes it, make one edit.
        left = by_path.get(each.path)
        by_path[each.path] = each._replace(old=left.old) if left else each
    for each in by_path.values():
        name = (whole.name + "".join(map(_step, each.path))).removeprefix(".")
        if each.is_reordering:
            yield Edit(name, remark="reordered only", within=whole.within)
        elif each.path:
            yield from edits(name, each.old, each.new, whole.within)
        elif whole.before != whole.after:
            yield whole
        else:
            # Two numbers that were rounded before they differ.
            yield whole._replace(before=str(each.old), after=str(each.new))


def _step(step: str | int) -> str:
    is_name = isinstance(step, str) and step.replace("-", "_").isidentifier()
    return f".{step}" if is_name else f"[{inline(step)}]"


def _string_edits(whole: Edit, old: str, new: str) -> Iterator[Edit]:
    name = f"{whole.within}: {whole.name}" if whole.within else whole.name
    old_format, old_data = decoded(old)
    new_format, new_data = decoded(new)
    format = old_format or new_format
    if format and (old_format or not old) and (new_format or not new):
        within = f"{name}, as {format}"
        old_data = _as_container(old_data, new_data)
        new_data = _as_container(new_data, old_data)
        if found := differences(old_data, new_data):
            document = Edit("", _text(old_data), _text(new_data), within=within)
            yield from _part_edits(document, found)
            return
        if format == "JSON" and old and new:
            yield Edit(whole.name, remark="the same JSON in another layout", within=whole.within)
            return
    if "\n" in old or "\n" in new:
        yield from _line_edits(f"{name}, by line", old, new)
    elif max(len(old), len(new)) <= 2 * _SHORT and not format:
        yield whole
    else:
        for before, after in _excerpts(old, new):
            sides = (before if old else whole.before, after if new else whole.after)
            yield Edit("", *sides, within=name)


def _line_edits(within: str, old: str, new: str) -> Iterator[Edit]:
    if all(text.endswith("\n") for text in (old, new) if text):
        old, new = old[:-1], new[:-1]
    old_lines = old.split("\n") if old else []
    new_lines = new.split("\n") if new else []
    for gone, come in changed_runs(old_lines, new_lines):
        if len(gone) == len(come) == 1 and len(old_lines[gone[0]]) > _WIDEST:
            for before, after in _excerpts(old_lines[gone[0]], new_lines[come[0]]):
                yield Edit(str(gone[0] + 1), before=before, within=within)
                yield Edit(str(come[0] + 1), after=after, within=within)
            continue
        for at in gone:
            yield Edit(str(at + 1), before=_verbatim(old_lines[at]), within=within)
        for at in come:
            yield Edit(str(at + 1), after=_verbatim(new_lines[at]), within=within)


def _excerpts(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each place where two long lines differ, with a little of the text around it."""
    old_tokens = _TOKEN.findall(old)
    new_tokens = _TOKEN.findall(new)
    for gone, come in changed_runs(old_tokens, new_tokens, least_apart=2 * _CONTEXT):
        yield _excerpt(old_tokens, gone), _excerpt(new_tokens, come)


def _excerpt(tokens: list[str], changed: range) -> str:
    start = max(0, changed.start - _CONTEXT)
    end = changed.stop + _CONTEXT
    lead = "..." if start else '"'
    tail = "..." if end < len(tokens) else '"'
    return _verbatim(lead + "".join(tokens[start:end]) + tail, 2 * _WIDEST)


def _verbatim(text: str, width: int = _WIDEST) -> str:
    text = text.replace(GAP, UNKNOWN)
    return text if len(text) <= width else f"{text[:width]}..."
