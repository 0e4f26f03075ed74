"""Annotations for GitHub Actions: one workflow command for each diagnostic."""

from tfoverride.render.escape import printable
from tfoverride.report.model import Diagnostic, Report

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def check(report: Report) -> str:
    """In the report's order, since GitHub shows only the first ten of each level for a step."""
    return "".join(map(_command, report.diagnostics))


def _command(d: Diagnostic) -> str:
    properties: dict[str, object] = {"file": d.file, "line": d.line, "endLine": d.end_line}
    # Columns are refused on an annotation of several lines.
    if d.line == d.end_line:
        properties |= {"col": d.column, "endColumn": max(d.column, d.end_column - 1)}
    properties["title"] = f"tfoverride {d.code}"
    lines = [d.message, *(f"{r.file}:{r.line}: {r.message}" for r in d.related)]
    lines += [f"Fix: {d.help}"] if d.help else []
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items())
    return f"::{_LEVELS[d.severity]} {listed}::{'%0A'.join(map(_data, lines))}\n"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
