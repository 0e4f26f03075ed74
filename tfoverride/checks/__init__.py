"""Findings that go beyond the merge's own decisions. `CHECKS` lists them in the order they run."""

from tfoverride.checks import (
    after_merge,
    attributes,
    lost,
    newer_syntax,
    no_effect,
    notes,
    order,
    pins,
    provisioners,
    redundant,
    wiring,
)

CHECKS = (
    # Errors that appear only once the merged module is evaluated.
    after_merge.invalid_reference,
    after_merge.reference_cycle,
    after_merge.missing_module,
    after_merge.invalid_repetition,
    after_merge.failing_expression,
    after_merge.invalid_variable_value,
    after_merge.failed_condition,
    after_merge.exposed_value,
    after_merge.variable_file,
    after_merge.missing_inputs,
    after_merge.evaluation_limit,
    attributes.undeclared_attribute,
    wiring.provider_wiring,
    pins.version_conflict,
    provisioners.incomplete_provisioner,
    # Overrides that pass `validate`, and then fail a later step.
    attributes.missing_attribute,
    pins.locked_version,
    # Overrides that lose something of the base.
    lost.lost_keys,
    lost.lost_blocks,
    lost.lost_nested_arguments,
    lost.lost_provisioner,
    lost.lost_backend_settings,
    lost.lost_provider_source,
    attributes.lost_attribute,
    # Overrides that do not give what their author wrote.
    no_effect.shadowed,
    no_effect.hidden_change,
    no_effect.hidden_default,
    no_effect.altered_default,
    order.block_order,
    # Things that are worth knowing.
    notes.guard_off,
    redundant.redundant_override,
    newer_syntax.newer_syntax,
    notes.near_miss_name,
    notes.hidden_file,
    notes.untracked_override,
)
