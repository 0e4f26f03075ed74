"""Every merge rule, in order.

For each entry of an override, the rules whose patterns match its slot are asked from top to
bottom, and the first that answers decides. So a narrow rule stands above the general one.
"""

from collections.abc import Callable, Mapping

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

# The keys are the headings of `tfoverride rules`.
FAMILIES: Mapping[str, tuple[Rule, ...]] = {
    "Files and order": (
        files.FILE_NAME,
        files.FILE_SKIPPED,
        files.TOFU_SHADOW,
        files.ORDER,
        files.NATIVE_SYNTAX,
    ),
    "Matching": (
        matching.BLOCK_MATCH,
        matching.MISSING_BASE,
        matching.DUPLICATE_BASE,
        matching.local_by_name,
        matching.provider_default_added,
        matching.provider_by_alias,
        matching.CHECK_DATA,
    ),
    "What cannot be overridden": (
        unmergeable.FORBIDDEN_BLOCK,
        unmergeable.REMOVED_BLOCK,
        unmergeable.forbidden_condition,
        unmergeable.ephemeral_block,
        unmergeable.depends_on,
        unmergeable.replace_triggered_by,
        unmergeable.lifecycle_enabled,
        unmergeable.destroy_dropped,
        unmergeable.destroy_replaced,
        unmergeable.provider_for_each,
        unmergeable.provider_meta,
        unmergeable.deprecated_dropped,
        unmergeable.deprecated_replaced,
    ),
    "JSON": (
        json.JSON_SYNTAX,
        json.JSON_STRINGS,
        json.JSON_BLOCK_OR_ATTRIBUTE,
        json.json_empty_blocks,
    ),
    "Arguments and nested blocks": (
        bodies.unknown_argument,
        bodies.required_in_base,
        bodies.attribute_as_blocks,
        bodies.escape_block,
        bodies.nested_dynamic,
        bodies.nested_replace,
        bodies.argument_null,
        bodies.argument_replace,
    ),
    "Meta-arguments": (
        resources.count_and_for_each,
        resources.enabled_and_for_each,
        resources.repetition,
        resources.resource_provider,
        resources.lifecycle_by_argument,
        resources.ignore_changes_all,
        resources.ignore_changes,
        resources.provisioner_replace,
        resources.connection_replace,
        resources.action,
        resources.module_call,
        resources.module_version,
        resources.module_providers,
    ),
    "Variables and outputs": (
        variables.variable_nullable,
        variables.variable_optional,
        variables.variable_arguments,
        variables.VARIABLE_CONVERT,
        variables.output_description,
        variables.output_arguments,
    ),
    "The terraform block": (
        settings.terraform_settings,
        settings.required_providers_entry,
        settings.required_version_by_file,
        settings.required_version,
        settings.backend_replace,
        settings.encryption,
    ),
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
