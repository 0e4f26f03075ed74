"""Every merge rule, in order.

For each entry of an override, the rules whose patterns match its slot are asked family by family,
and from the top of a family's file to its bottom. The first that answers decides, so a narrow rule
stands above the general one.
"""

from collections.abc import Mapping
from types import ModuleType

from tfoverride.merge.rules import (
    bodies,
    files,
    json,
    matching,
    resources,
    settings,
    unmergeable,
    variables,
)
from tfoverride.merge.step import Rule


def _rules_in(file: ModuleType) -> tuple[Rule, ...]:
    return tuple(member for member in vars(file).values() if isinstance(member, Rule))


# The keys are the headings of `tfoverride rules`.
FAMILIES: Mapping[str, tuple[Rule, ...]] = {
    "Files and order": _rules_in(files),
    "Matching": _rules_in(matching),
    "What cannot be overridden": _rules_in(unmergeable),
    "JSON": _rules_in(json),
    "Arguments and nested blocks": _rules_in(bodies),
    "Meta-arguments": _rules_in(resources),
    "Variables and outputs": _rules_in(variables),
    "The terraform block": _rules_in(settings),
}
RULES = tuple(rule for family in FAMILIES.values() for rule in family)
