"""Findings for a code host: GitHub's annotations, GitLab's Code Quality report, and SARIF."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from urllib.parse import quote

from tfoverride import __version__
from tfoverride.render.escape import printable, without_inline_commands
from tfoverride.render.json import Json, dumps
from tfoverride.report.model import Diagnostic, Related, Report, RulePage, Severity

_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_GITLAB_LEVELS = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.NOTE: "info"}
_NEW_LINE = "%0A"
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# GitHub's limits on SARIF: the results that it accepts in a run, and the places that it keeps.
_MOST_RESULTS = 25_000
_MOST_LOCATIONS = 100


def github(report: Report) -> str:
    """A workflow command for each diagnostic, in order, since GitHub shows ten of each level."""
    return "".join(_command(diagnostic) for diagnostic in report.diagnostics)


def _command(diagnostic: Diagnostic) -> str:
    properties: dict[str, object] = {
        "file": diagnostic.file,
        "line": diagnostic.line,
        "endLine": diagnostic.end_line,
    }
    # Columns are refused on an annotation of several lines.
    if diagnostic.line == diagnostic.end_line:
        properties["col"] = diagnostic.column
        # GitHub's end column is the last one that is marked, and ours is the one after it.
        properties["endColumn"] = max(diagnostic.column, diagnostic.end_column - 1)
    properties["title"] = f"tfoverride {diagnostic.code}"
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items())

    lines = [diagnostic.message]
    lines += [f"{label.file}:{label.line}: {label.message}" for label in diagnostic.related]
    if diagnostic.help:
        lines.append(f"Fix: {diagnostic.help}")
    message = _NEW_LINE.join(_data(line) for line in lines)
    return f"::{_GITHUB_LEVELS[diagnostic.severity]} {listed}::{message}\n"


def _data(text: str) -> str:
    return without_inline_commands(printable(text)).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def gitlab(report: Report) -> str:
    seen: Counter[str] = Counter()
    issues = []
    for diagnostic in report.diagnostics:
        identity = _identity(diagnostic)
        # GitLab shows only one of the findings that share a fingerprint.
        seen[identity] += 1
        fingerprint = sha256(f"{identity}{seen[identity]}".encode()).hexdigest()
        issues.append(_issue(diagnostic, fingerprint))
    return dumps(issues)


def _identity(diagnostic: Diagnostic) -> str:
    """What makes this the same finding on another branch, where its line may have moved.

    The message is left out, since it may name a line, and may be reworded in a later release.
    """
    marked = diagnostic.excerpt.marked.split()
    parts = [diagnostic.code, diagnostic.file, diagnostic.block, marked, sorted(diagnostic.lost)]
    return json.dumps(parts)


def _issue(diagnostic: Diagnostic, fingerprint: str) -> Json:
    return {
        "description": printable(diagnostic.message_and_help),
        "check_name": diagnostic.code,
        "fingerprint": fingerprint,
        "severity": _GITLAB_LEVELS[diagnostic.severity],
        "location": {"path": diagnostic.file, "lines": {"begin": diagnostic.line}},
    }


def sarif(report: Report, pages: Sequence[RulePage]) -> str:
    errors_first = sorted(report.diagnostics, key=lambda found: found.severity != Severity.ERROR)
    kept = errors_first[:_MOST_RESULTS]
    codes = {diagnostic.code for diagnostic in kept}
    used = [page for page in pages if page.name in codes]
    indexes = {page.name: index for index, page in enumerate(used)}
    rules = [_rule(page) for page in used]
    driver = {"name": "tfoverride", "version": __version__, "rules": rules}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(diagnostic, indexes[diagnostic.code]) for diagnostic in kept],
        "properties": {"omittedResults": len(report.diagnostics) - len(kept)},
    }
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _message(text: str) -> dict[str, str]:
    """A message that is only text. Braces would be placeholders, and `[text](target)` a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}


def _rule(page: RulePage) -> Json:
    return {
        "id": page.name,
        "shortDescription": _message(page.paragraphs[0]),
        "fullDescription": _message(" ".join(page.paragraphs)),
        "help": _message(f"Run `tfoverride rules {page.name}` for an example."),
        # A merge rule has no severity of its own. Each result gives its level.
        "defaultConfiguration": {"level": page.severity or Severity.WARNING},
    }


def _location(place: Diagnostic | Related, **end: int) -> Json:
    region = {"startLine": place.line, "startColumn": place.column, **end}
    artifact = {"uri": quote(os.fsencode(place.file))}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _result(found: Diagnostic, rule_index: int) -> Json:
    return {
        "ruleId": found.code,
        "ruleIndex": rule_index,
        "level": found.severity,
        "message": _message(found.message_and_help),
        "locations": [_location(found, endLine=found.end_line, endColumn=found.end_column)],
        "relatedLocations": [
            {"id": number, **_location(label), "message": _message(label.message)}
            for number, label in enumerate(found.related[: _MOST_LOCATIONS - 1], 1)
        ],
    }
