"""How one argument changes, as short edits whose two sides visibly differ.

A string that holds a document is compared as that document, and other long text by line or by
word, so that nobody has to read escapes.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tfoverride.alignment import changed_runs
from tfoverride.compare.differences import ABSENT, PartDifference, differences
from tfoverride.records import replace
from tfoverride.report.model import Edit
from tfoverride.syntax.parts import Path
from tfoverride.values.printing import UNKNOWN, NumberText, Written, inline
from tfoverride.values.ranges import GAP

# Values that are this short together are easier to read whole than as a list of edits.
_SHORT = 60
# How many words and signs of two long strings are shown on each side of a difference.
_CONTEXT = 8
_WIDEST = 160
_TOKEN = r"(?s)\w{1,20}|\s{1,8}|."
# A string, which is left as it is, or an unknown that stands for a whole value.
_STRING_OR_GAP = rf'"(?:[^"\\]|\\.)*"|{GAP}'
# YAML takes no half of a surrogate pair, so a character for private use stands in for it.
_YAML_GAP = "\uf8f0"
_LONGEST_YAML = 100_000
_SAME_JSON = "the same JSON in another layout"


class EditFinder:
    """Finds the edits between two sides of plain, masked data that are not the same.

    It remembers them, since the instances of a block mostly change alike, in whole or in part.
    """

    def __init__(self) -> None:
        self._known: dict[str, list[Edit]] = {}

    def between(self, name: str, old: Any, new: Any, within: str = "") -> list[Edit]:
        key = repr((name, old, new, within))
        if key not in self._known:
            self._known[key] = list(self._of_values(name, old, new, within))
        return self._known[key]

    def _of_values(self, name: str, old: Any, new: Any, within: str) -> Iterator[Edit]:
        old_text, new_text = _as_text(old, new), _as_text(new, old)
        if _read_well_whole(old, new):
            yield _whole(name, old, new, within)
        elif old_text is not None and new_text is not None:
            yield from self._of_strings(_whole(name, old, new, within), old_text, new_text)
        elif found := _differences(old, new):
            yield from self._of_parts(name, found, within)
        else:
            yield _whole(name, old, new, within)

    def _of_parts(self, whole: str, found: list[PartDifference], within: str) -> Iterator[Edit]:
        by_path: dict[Path, PartDifference] = {}
        for each in found:
            # An element that leaves a position, and one that takes it, make one edit.
            left = by_path.get(each.path)
            by_path[each.path] = replace(each, old=left.old) if left else each
        for each in by_path.values():
            name = (whole + "".join(map(_step, each.path))).removeprefix(".")
            if each.is_reordering:
                yield Edit(name, remark="reordered only", within=within)
            elif each.path:
                yield from self.between(name, each.old, each.new, within)
            else:
                yield _whole(name, each.old, each.new, within)

    def _of_strings(self, whole: Edit, old: str, new: str) -> Iterator[Edit]:
        name = f"{whole.within}: {whole.name}" if whole.within else whole.name
        old_format, old_data = _decoded(old)
        new_format, new_data = _decoded(new)
        format = old_format or new_format
        if format and (old_format or not old) and (new_format or not new):
            if found := _differences(old_data, new_data):
                yield from self._of_parts("", found, f"{name}, as {format}")
                return
            if format == "JSON" and old and new:
                yield Edit(whole.name, remark=_SAME_JSON, within=whole.within)
                return
        if "\n" in old or "\n" in new:
            yield from _line_edits(f"{name}, by line", old, new)
        elif max(len(old), len(new)) <= 2 * _SHORT and not format:
            yield whole
        else:
            for before, after in _excerpts(old, new):
                sides = (before if old else whole.before, after if new else whole.after)
                yield Edit("", *sides, within=name)


def _read_well_whole(old: Any, new: Any) -> bool:
    room = 2 * _SHORT if old is ABSENT or new is ABSENT else _SHORT
    # `repr` is far quicker than printing, and hardly ever three times as long.
    if len(f"{old!r}{new!r}") > 3 * room or has_document([old, new]):
        return False
    whole = _whole("", old, new, "")
    return len(f"{whole.before}{whole.after}") <= room and whole.before != whole.after


def _whole(name: str, old: Any, new: Any, within: str) -> Edit:
    before, after = (None if side is ABSENT else inline(side, _WIDEST) for side in (old, new))
    if before == after and isinstance(old, int | NumberText):
        # Two numbers were rounded before they differ.
        before, after = str(old), str(new)
    return Edit(name, before, after, within=within)


def _is_unset(side: Any) -> bool:
    return side is ABSENT or side is None


def _as_text(side: Any, other: Any) -> str | None:
    """A side that is not set counts as empty beside a document."""
    if type(side) is str:
        return side
    return "" if _is_unset(side) and type(other) is str and has_document(other) else None


def _differences(old: Any, new: Any) -> list[PartDifference]:
    """A side that is not set counts as empty beside a map or a list."""
    if _is_unset(old) and isinstance(new, dict | list):
        old = type(new)()
    elif _is_unset(new) and isinstance(old, dict | list):
        new = type(old)()
    return differences(old, new)


def _step(step: str | int) -> str:
    is_name = isinstance(step, str) and step.replace("-", "_").isidentifier()
    return f".{step}" if is_name else f"[{inline(step)}]"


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
    old_tokens = re.findall(_TOKEN, old)
    new_tokens = re.findall(_TOKEN, new)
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


def has_document(plain: Any) -> bool:
    """Whether a value has a string that would be all escapes on one line."""
    if isinstance(plain, dict | list):
        return any(map(has_document, plain.values() if isinstance(plain, dict) else plain))
    return type(plain) is str and ("\n" in plain.strip() or bool(re.match(r'\s*[\[{].*"', plain)))


@lru_cache(maxsize=64)
def _decoded(text: str) -> tuple[str, Any]:
    """The format of a string's document and its map or list, or else an empty name and None."""
    for format, decode in (("JSON", _from_json), ("YAML", _from_yaml)):
        try:
            data = decode(text)
        except (ValueError, RecursionError):
            continue
        if isinstance(data, dict | list):
            return format, data
    return "", None


def _from_json(text: str) -> Any:
    text = re.sub(_STRING_OR_GAP, lambda found: f'"{GAP}"' if found[0] == GAP else found[0], text)
    return json.loads(text, parse_float=NumberText)


def _from_yaml(text: str) -> Any:
    # Nearly any text is YAML of some kind, a script included.
    if "\n" not in text or text.startswith("#!") or len(text) > _LONGEST_YAML:
        return None
    import yaml

    try:
        nodes = list(yaml.compose_all(text.replace(GAP, _YAML_GAP), yaml.SafeLoader))
    except yaml.YAMLError:
        return None
    documents = [_from_node(node, set()) for node in nodes]
    return documents[0] if len(documents) == 1 else documents or None


def _from_node(node: Any, seen: set[int]) -> Any:
    """A scalar stays as it is written, since what it means depends on who reads the document."""
    if id(node) in seen:
        raise ValueError("an alias can make a document of any size")
    seen.add(id(node))
    if node.id == "sequence":
        return [_from_node(item, seen) for item in node.value]
    if node.id == "scalar":
        if node.style:
            return node.value.replace(_YAML_GAP, GAP)
        return Written(node.value.replace(_YAML_GAP, UNKNOWN))
    members = {str(_from_node(key, seen)): _from_node(item, seen) for key, item in node.value}
    if len(members) < len(node.value):
        raise ValueError("a repeated key would hide a part")
    return members
