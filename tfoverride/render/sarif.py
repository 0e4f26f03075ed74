"""SARIF 2.1.0, for code scanning."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from tfoverride import __version__
from tfoverride.render.escape import printable
from tfoverride.render.json import dumps
from tfoverride.report.model import Diagnostic, Related, Report, RulePage, Severity

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# GitHub's limits: the results that it accepts in a run, and the places that it keeps of one.
_MOST_RESULTS = 25_000
_MOST_LOCATIONS = 100


def check(report: Report, pages: Sequence[RulePage]) -> str:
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


def _rule(page: RulePage) -> dict[str, Any]:
    return {
        "id": page.name,
        "shortDescription": _message(page.paragraphs[0]),
        "fullDescription": _message(" ".join(page.paragraphs)),
        "help": _message(f"Run `tfoverride rules {page.name}` for an example."),
        # A merge rule has no severity of its own. Each result gives its level.
        "defaultConfiguration": {"level": page.severity or Severity.WARNING},
    }


def _location(place: Diagnostic | Related, **end: int) -> dict[str, Any]:
    region = {"startLine": place.line, "startColumn": place.column, **end}
    artifact = {"uri": quote(os.fsencode(place.file))}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _result(found: Diagnostic, rule_index: int) -> dict[str, Any]:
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
