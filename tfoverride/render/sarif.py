"""SARIF 2.1.0, for code scanning."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from tfoverride import __version__
from tfoverride.render.escape import printable
from tfoverride.render.json import dumps
from tfoverride.report.model import Diagnostic, Related, Report, RulePage

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# GitHub refuses a run with more.
_MOST_RESULTS = 25_000


def check(report: Report, pages: Sequence[RulePage]) -> str:
    kept = sorted(report.diagnostics, key=lambda d: d.severity != "error")[:_MOST_RESULTS]
    codes = {diagnostic.code for diagnostic in kept}
    used = [page for page in pages if page.name in codes]
    indexes = {page.name: index for index, page in enumerate(used)}
    driver = {"name": "tfoverride", "version": __version__, "rules": list(map(_rule, used))}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(diagnostic, indexes[diagnostic.code]) for diagnostic in kept],
        "properties": {"omittedResults": len(report.diagnostics) - len(kept)},
    }
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _message(text: str) -> dict[str, str]:
    """Braces would be placeholders, and `[text](target)` a link."""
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
        "defaultConfiguration": {"level": "warning" if page.kind == "rule" else page.kind},
    }


def _location(place: Diagnostic | Related, **end: int) -> dict[str, Any]:
    region = {"startLine": place.line, "startColumn": place.column, **end}
    artifact = {"uri": quote(os.fsencode(place.file))}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _result(d: Diagnostic, index: int) -> dict[str, Any]:
    return {
        "ruleId": d.code,
        "ruleIndex": index,
        "level": d.severity,
        "message": _message(f"{d.message}. Fix: {d.help}" if d.help else d.message),
        "locations": [_location(d, endLine=d.end_line, endColumn=d.end_column)],
        "relatedLocations": [
            {"id": number, **_location(label), "message": _message(label.message)}
            for number, label in enumerate(d.related, 1)
        ],
    }
