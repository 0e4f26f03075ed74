"""The report on one block: every setting, with its value and its instances."""

import re
from collections.abc import Iterable
from typing import Any

from tfoverride import diagnostics
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Severity
from tfoverride.errors import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.evaluation import UnknownInstances
from tfoverride.facts.providers import provider_of
from tfoverride.merge.model import Side, Target
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.options import View
from tfoverride.records import replace
from tfoverride.report import redact
from tfoverride.report.blocks import BlockBuilder, narrowed
from tfoverride.report.effects import effects
from tfoverride.report.findings import Findings
from tfoverride.report.lookup import Found
from tfoverride.report.model import Block, Diagnostic, Instance, Provider
from tfoverride.syntax import body
from tfoverride.values.printing import inline
from tfoverride.wording import listing

_ANY_KEY = r'(?:\[(?:"(?:[^"\\]|\\.)*"|\d+)\])?'
# A generated block that is longer than this takes a line for each of its arguments.
_LONGEST_BLOCK = 100


def explain_block(
    analysis: Analysis, found: Found, all_diagnostics: Iterable[diagnostics.Diagnostic]
) -> tuple[Block, tuple[Diagnostic, ...]]:
    """The block, and the diagnostics that concern it. Every error does."""
    configuration = analysis.configuration
    findings = Findings(configuration, all_diagnostics)
    view = View(for_people=True, full=True)
    builder = BlockBuilder(analysis, findings, view, explained=found.path)
    block = builder.block(found.merge, found.target)
    wanted = _address_pattern(found)
    own = [each for each in analysis.impact.effects if wanted.fullmatch(each.address)]
    block = replace(block, effects=effects(analysis, own, [block], with_values=True))
    block = replace(narrowed(block, [found]), address=found.prefix + block.address)

    block_type = found.target.address.type
    if block_type in RESOURCE_TYPES:
        block = replace(block, provider=_overridden_provider(configuration, found))
    if configuration.has_values and block_type in (*RESOURCE_TYPES, "module"):
        block = _with_instances(block, configuration, found)
    if configuration.has_values and block_type == "variable":
        block = replace(block, value=_variable_value(configuration, found))

    placed = block.all_findings
    shown = findings.shown.values()
    return block, tuple(each for each in shown if each in placed or each.severity is Severity.ERROR)


def _overridden_provider(configuration: Configuration, found: Found) -> Provider | None:
    """The provider configuration that a resource uses, if an override changes that."""
    call = configuration.after.call(found.path)
    provider = provider_of(call, found.target, Side.AFTER) if call else None
    if provider is None or provider.block is None or not provider.block.layers:
        return None
    places = tuple(redact.place(block.header) for block in provider.block.overrides)
    return Provider(f"{provider.call.prefix}{provider.block.address}", places)


def _variable_value(configuration: Configuration, found: Found) -> str | None:
    name = found.target.address.names[0]
    value = configuration.after.variable(found.path, name)
    if value is None:
        return None
    if not value.is_known:
        return f"unknown: {value.reason}"
    text = configuration.redactor.inline(value)
    is_root = not found.path
    if is_root and (given := configuration.inputs.given.get(name)):
        return f"{text}, from {given.origin}"
    return text


def _with_instances(block: Block, configuration: Configuration, found: Found) -> Block:
    unavailable = found.merge.module.unavailable
    if unavailable and not found.target.bases:
        return replace(block, instances_unknown=unavailable[0].message)
    instances = configuration.after.instances(found.path, found.target.address)
    if isinstance(instances, UnknownInstances):
        return replace(block, instances_unknown=instances.reason)
    wanted = _address_pattern(found)
    chosen = [instance for instance in instances if wanted.fullmatch(instance.address)]
    if any(found.keys) and not chosen:
        known = listing(instance.address for instance in instances) or "none"
        raise UsageError(f"no instance has that key; there are: {known}")

    redactor = configuration.redactor
    generated = {name for name in _generated_types(found.target) if found.has_setting(name)}
    address_without_keys = found.prefix + found.target.address.reference
    records = []
    for instance in chosen:
        arguments = {}
        lines = []
        is_plain = instance.address == address_without_keys and not generated
        for name, value in instance.arguments.items():
            if not found.has_setting(name):
                continue
            arguments[name] = redactor.data(value)
            argument_lines = _lines(name, redactor.plain(value), name in generated)
            lines += argument_lines
            # The source may not show the order of a list's objects.
            if len(argument_lines) > 1:
                is_plain = False
        records.append(Instance(instance.address, arguments, tuple(lines), is_plain))
    return replace(block, instances=tuple(records))


def _address_pattern(found: Found) -> re.Pattern[str]:
    """Matches the instances that were asked for. Where no key was typed, any will do."""
    names = [f"module.{name}" for name in found.path] + [found.target.address.reference]
    steps = [
        re.escape(name) + (re.escape(key) or _ANY_KEY)
        for name, key in zip(names, found.keys, strict=True)
    ]
    return re.compile(r"\.".join(steps))


def _generated_types(target: Target) -> list[str]:
    """The types of the nested blocks in effect that are `dynamic`, or that hold one that is."""
    settings = target.settings().items()
    return [slot.name for slot, entry in settings if _has_dynamic(entry.items)]


def _has_dynamic(items: Iterable[body.Item]) -> bool:
    blocks = [item for item in items if isinstance(item, body.Block)]
    return any(block.type == "dynamic" or _has_dynamic(block.body) for block in blocks)


def _lines(name: str, data: Any, is_generated: bool) -> list[str]:
    """Generated blocks, and a list of several objects, take a line each to show their order."""
    is_objects = isinstance(data, list) and data and all(isinstance(item, dict) for item in data)
    if not (is_objects and (is_generated or len(data) > 1)):
        return [f"{name} = {inline(data)}"]
    lines = []
    for index, item in enumerate(data):
        text = inline(item)
        if is_generated and len(text) > _LONGEST_BLOCK:
            # No source shows these values, so none may be lost where a long line is cut.
            for key, part in item.items():
                lines += _lines(f"{name}[{index}].{key}", part, is_generated)
        else:
            lines.append(f"{name}[{index}] = {text}")
    return lines
