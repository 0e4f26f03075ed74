"""A Code Quality report, which GitLab shows on a merge request."""

import hashlib
import json
from collections import Counter
from typing import Any

from tfoverride.render.escape import printable
from tfoverride.render.json import dumps
from tfoverride.report.model import Diagnostic, Report, Severity

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.NOTE: "info"}


def check(report: Report) -> str:
    seen: Counter[str] = Counter()
    issues = []
    for diagnostic in report.diagnostics:
        identity = _identity(diagnostic)
        # GitLab shows only one of the findings that share a fingerprint.
        seen[identity] += 1
        fingerprint = hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()
        issues.append(_issue(diagnostic, fingerprint))
    return dumps(issues)


def _identity(diagnostic: Diagnostic) -> str:
    """What makes this the same finding on another branch, where its line may have moved.

    The message is left out, since it may name a line, and may be reworded in a later release.
    """
    marked = diagnostic.excerpt.marked.split()
    parts = [diagnostic.code, diagnostic.file, diagnostic.block, marked, sorted(diagnostic.lost)]
    return json.dumps(parts)


def _issue(diagnostic: Diagnostic, fingerprint: str) -> dict[str, Any]:
    return {
        "description": printable(diagnostic.message_and_help),
        "check_name": diagnostic.code,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[diagnostic.severity],
        "location": {"path": diagnostic.file, "lines": {"begin": diagnostic.line}},
    }
