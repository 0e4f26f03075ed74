"""The pages of all rules and checks, from their own docstrings and bindings."""

from collections.abc import Collection

from tfoverride.checks.definition import Page
from tfoverride.checks.run import finding_pages
from tfoverride.diagnostics import Severity
from tfoverride.engines import ENGINES, Engine
from tfoverride.merge.rules import FAMILIES, RULES
from tfoverride.report.model import RulePage

_HEADINGS = {Severity.ERROR: "Errors", Severity.WARNING: "Warnings", Severity.NOTE: "Notes"}


def rule_pages() -> list[RulePage]:
    """The merge rules by family, then the findings by severity."""
    pages = []
    for family, rules in FAMILIES.items():
        for rule in rules:
            if rule.page:
                pages.append(_shown(Page(rule.name, rule.page), family, _engines_of(rule.name)))
    for severity, heading in _HEADINGS.items():
        for page in finding_pages():
            if page.severity is severity:
                pages.append(_shown(page, heading, ENGINES.values()))
    return pages


def _engines_of(name: str) -> set[Engine]:
    """Where the engines differ, each has its own rule of this name."""
    return {engine for rule in RULES if rule.name == name for engine in rule.engines}


def _shown(page: Page, family: str, engines: Collection[Engine]) -> RulePage:
    titles = tuple(engine.title for engine in ENGINES.values() if engine in engines)
    return RulePage(page.name, page.severity, family, tuple(page.paragraphs), page.example, titles)
