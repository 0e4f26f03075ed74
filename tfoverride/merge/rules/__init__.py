"""Every merge rule, in order.

For each entry of an override, the rules whose patterns match its slot are asked family by family,
and from the top of a family's file to its bottom. The first that answers decides, so a narrow rule
stands above the general one.
"""

from collections.abc import Callable, Mapping
from types import ModuleType

from tfoverride.diagnostics import Diagnostic
from tfoverride.engines import OPENTOFU, TERRAFORM, Engine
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
from tfoverride.merge.step import AfterLayerHook, Rule
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.syntax.body import Block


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

# What runs after each layer, in order, with the types of block that it runs for.
AFTER_LAYER_HOOKS: tuple[tuple[AfterLayerHook, tuple[str, ...]], ...] = (
    (bodies.drop_unknown_names_of_the_base, (*RESOURCE_TYPES, "provider", "module")),
    (resources.displace_weaker_repetition, (*RESOURCE_TYPES, "module")),
    (variables.convert_default, ("variable",)),
    (settings.require_encryption_method, ("terraform",)),
)

# The verdict on a top-level block that has no base, by its type. Any other is `missing-base`.
UNMATCHED_RULES: Mapping[Engine, Mapping[str, Callable[[Block], Diagnostic]]] = {
    TERRAFORM: {
        "moved": unmergeable.forbidden_block,
        "import": unmergeable.forbidden_block,
        "check": unmergeable.forbidden_block,
        "removed": unmergeable.removed_block_dropped,
        "ephemeral": unmergeable.ephemeral_block_dropped,
    },
    OPENTOFU: {
        "moved": unmergeable.forbidden_block,
        "import": unmergeable.forbidden_block,
        "check": unmergeable.forbidden_block,
        "language": unmergeable.forbidden_block,
        "removed": unmergeable.removed_block_refused,
    },
}
