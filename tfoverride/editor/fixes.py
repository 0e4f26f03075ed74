"""The edits that accept a finding, or that give a map back the keys that it loses."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial

from tfoverride.checks.replaced import replaced_settings
from tfoverride.checks.run import diagnose
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Diagnostic, Severity, errors_in
from tfoverride.editor.session import Session
from tfoverride.module.json_syntax import COMMENT
from tfoverride.records import Record, replace
from tfoverride.rewrite.edits import TextEdit, apply, line_start, margin_at, newline_of, starts_line
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.json import JsonArray, JsonObject
from tfoverride.syntax.walk import plain_text, unwrap
from tfoverride.wording import listing

# What the parentheses of an ignore comment cannot hold. A masked name has them too.
_UNNAMEABLE = r'[(),"\r\n]'


class Fix(Record):
    """Edits of the file that a finding is in."""

    title: str
    finding: Diagnostic
    edits: list[TextEdit]


def working_fixes(session: Session, path: str, lines: range) -> list[Fix]:
    """The fixes for the findings on some lines. Each is tried, and must make its finding go."""

    def is_here(found: Diagnostic) -> bool:
        return found.at.span.as_written.line in lines and session.shows(path, found.at.span)

    def propose(analysis: Analysis) -> list[Fix]:
        here = filter(is_here, diagnose(analysis, notes=False))
        return [fix for found in here for fix in _proposals(analysis, found)]

    def tally(code: str, text: str) -> tuple[int, int]:
        results = session.ask(path, partial(diagnose, notes=False), text)
        found = [each for result in results for each in result]
        return sum(each.code == code for each in found), len(errors_in(found))

    def works(fix: Fix) -> bool:
        text = session.documents[path].text
        before, errors_before = tally(fix.finding.code, text)
        after, errors = tally(fix.finding.code, apply(text, fix.edits))
        return after < before and errors <= errors_before

    # An editor may ask at every move of the cursor, so what is known already goes first.
    session.refresh_holders(path)
    if not any(map(is_here, session.diagnostics())):
        return []
    proposed = {fix.title: fix for each in session.ask(path, propose) for fix in each}
    return list(filter(works, proposed.values()))


def _proposals(analysis: Analysis, finding: Diagnostic) -> Iterator[Fix]:
    if finding.severity is Severity.ERROR:
        return
    if finding.code == "lost-keys" and (edits := list(_restoring(analysis, finding))):
        yield Fix(f"Restore {listing(finding.lost, 3)}", finding, edits)
    accepted = finding.code
    if finding.lost and not any(re.search(_UNNAMEABLE, name) for name in finding.lost):
        accepted += f"({', '.join(finding.lost)})"
    edits = list(_commenting(analysis, finding.at.span, f"tfoverride:ignore {accepted}"))
    yield Fix(f"Accept {accepted}", finding, edits)


def _commenting(analysis: Analysis, at: Span, comment: str) -> Iterator[TextEdit]:
    source, offset, _ = at.as_written.extent
    text = source.text
    if not source.is_json:
        start = line_start(text, offset)
        yield TextEdit(start, start, f"{margin_at(text, offset)}# {comment}{newline_of(text)}")
        return
    files = (file for merge in analysis.merges for file in merge.module.files)
    items = (item for file in files if file.source is source for item in file.items)
    body = next((item.json for item in items if offset < item.end), None)
    if isinstance(body, JsonObject) and body.members:
        quoted = json.dumps(comment)
        old = next((value for key, value in body.members if key.value == COMMENT), None)
        if old is None:
            yield _before(body.members[0][0].span, f'"{COMMENT}": {quoted}')
        elif isinstance(old, JsonArray) and old.items:
            yield _before(old.items[0].span, quoted)
        else:
            yield TextEdit(old.start, old.start, f"[{quoted}, ")
            yield TextEdit(old.end, old.end, "]")


def _restoring(analysis: Analysis, finding: Diagnostic) -> Iterator[TextEdit]:
    for setting in replaced_settings(analysis):
        old, new = setting.old.items[0], setting.new.items[0]
        is_alike = old.source.is_json == new.source.is_json and not new.source.generated
        if setting.new.at == finding.at.span and is_alike:
            yield from _missing_in(analysis, old, new, finding.lost)


def _missing_in(
    analysis: Analysis, old: Item | tree.Expr, new: Item | tree.Expr, lost: Sequence[str]
) -> Iterator[TextEdit]:
    """Copy what `old` has under these dotted names. A secret is not copied."""
    if isinstance(old, Argument) and isinstance(new, Argument):
        old, new = old.expr, new.expr
    old_parts, new_parts = _parts(old), _parts(new)
    if not (old_parts and new_parts):
        if not (new.source.within or analysis.redactor.secret_ranges(old.span)):
            yield TextEdit(new.start, new.start, f"merge({old.span.text}, ")
            yield TextEdit(new.end, new.end, ")")
        return
    first, _ = next(iter(new_parts.values()))
    for name, (key, part) in old_parts.items():
        inner = [each.removeprefix(f"{name}.") for each in lost if each.startswith(f"{name}.")]
        whole = replace(key, end=part.end)
        if name in new_parts and inner:
            yield from _missing_in(analysis, part, new_parts[name][1], inner)
        elif name in lost and not analysis.redactor.secret_ranges(whole):
            equals = ": " if new.source.is_json else " = "
            yield _before(first, key.text + equals + part.span.text)


def _parts(node: Item | tree.Expr) -> dict[str, tuple[Span, Item | tree.Expr]]:
    """The named parts of a block, or of a map that is written out, each with its name's span."""
    if isinstance(node, Block):
        return {item.name: (item.header, item) for holder in node.holders for item in holder.body}
    written = None if isinstance(node, Argument) else unwrap(node)
    if not isinstance(written, tree.ObjectExpr) or node.source.within:
        return {}
    return {plain_text(key) or "": (key.span.in_file, value) for key, value in written.items}


def _before(first: Span, member: str) -> TextEdit:
    """Put a member before the first of a map, on a line of its own if that has one."""
    text = first.source.text
    separator = ", "
    if starts_line(text, first.start):
        comma = "," if first.source.is_json else ""
        separator = comma + newline_of(text) + margin_at(text, first.start)
    return TextEdit(first.start, first.start, member + separator)
