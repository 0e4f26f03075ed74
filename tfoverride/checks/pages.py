"""Every page of `tfoverride rules`. Merge rules and findings share one namespace of codes."""

from tfoverride.checks import CHECKS, errors, ignore_comments, since
from tfoverride.diagnostics import Severity
from tfoverride.merge.rules import RULES

FINDING_PAGES = (
    *errors.PAGES,
    *(check.page for check in CHECKS),
    *since.PAGES,
    ignore_comments.UNKNOWN_IGNORE,
    ignore_comments.UNUSED_IGNORE,
)
CODES = frozenset([rule.name for rule in RULES] + [page.name for page in FINDING_PAGES])
# The merge rules that can only refuse a module.
_REFUSING_RULES = (
    "duplicate-base",
    "file-name",
    "forbidden-block",
    "forbidden-condition",
    "missing-base",
    "module-version",
    "required-in-base",
    "variable-nullable",
)
ERROR_CODES = frozenset(
    [*_REFUSING_RULES, *(page.name for page in FINDING_PAGES if page.severity is Severity.ERROR)]
)
