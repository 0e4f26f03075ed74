"""The pages of all rules and checks, from their own docstrings and bindings."""

from importlib import import_module

from tfoverride.catalogue import PAGES, Page
from tfoverride.engines import ENGINES
from tfoverride.merge.rules import FAMILIES
from tfoverride.merge.step import BINDINGS
from tfoverride.report.model import RulePage

_CHECK_FAMILIES = {"error": "Errors", "warning": "Warnings", "note": "Notes"}


def rule_pages() -> list[RulePage]:
    """The merge rules by family, then the checks by severity."""
    import_module("tfoverride.checks.run")
    order = [*FAMILIES.values(), *_CHECK_FAMILIES.values()]
    return sorted(map(_page, PAGES.values()), key=lambda page: order.index(page.family))


def _page(page: Page) -> RulePage:
    kind = page.severity.value if page.severity else "rule"
    family = _CHECK_FAMILIES.get(kind) or FAMILIES[page.module.rpartition(".")[2]]
    bound = {name for binding in BINDINGS if binding.rule == page.name for name in binding.engines}
    engines = tuple(engine.title for name, engine in ENGINES.items() if name in bound or not bound)
    return RulePage(page.name, kind, family, tuple(page.paragraphs), page.example, engines)
