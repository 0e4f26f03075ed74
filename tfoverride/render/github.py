"""Annotations for GitHub Actions: one workflow command for each diagnostic."""

from tfoverride.render.escape import printable, without_inline_commands
from tfoverride.report.model import Diagnostic, Report, Severity

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_NEW_LINE = "%0A"


def check(report: Report) -> str:
    """In the report's order, since GitHub shows only the first ten of each level for a step."""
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
    return f"::{_LEVELS[diagnostic.severity]} {listed}::{message}\n"


def _data(text: str) -> str:
    return without_inline_commands(printable(text)).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
