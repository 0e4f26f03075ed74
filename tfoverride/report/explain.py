"""The report on one block: every setting, with its value and its instances."""

import re
from collections.abc import Iterable

from tfoverride import diagnostics
from tfoverride.diagnostics import UsageError
from tfoverride.evaluate.evaluation import UnknownInstances
from tfoverride.impact.analysis import Analysis
from tfoverride.impact.differences import is_map
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.report import redact
from tfoverride.report.blocks import BlockBuilder, Findings
from tfoverride.report.lookup import Found
from tfoverride.report.model import Block, Diagnostic, Instance
from tfoverride.wording import listing

_KEY = r'\[(?:"(?:[^"\\]|\\.)*"|\d+)\]'


def explain_block(
    analysis: Analysis, found: Found, all_diagnostics: Iterable[diagnostics.Diagnostic]
) -> tuple[Block, tuple[Diagnostic, ...]]:
    """The block, and the diagnostics that concern it. Every error does."""
    findings = Findings(analysis, all_diagnostics)
    builder = BlockBuilder(analysis, found.merge, found.target, findings, True, True, found.path)
    block = builder.block()
    settings = tuple(setting for setting in block.settings if found.has_setting(setting.name))
    block = block._replace(address=found.prefix + block.address, settings=settings)
    address = found.target.address
    if analysis.configuration.has_values and address.type in (*RESOURCE_TYPES, "module"):
        block = block._replace(instances=_instances(analysis, found))
    elif analysis.configuration.has_values and address.type == "variable":
        block = block._replace(value=_variable(analysis, found))
    own = {*block.findings, *(finding for setting in settings for finding in setting.findings)}
    return block, tuple(d for d in findings.shown.values() if d in own or d.severity == "error")


def _variable(analysis: Analysis, found: Found) -> str | None:
    name = found.target.address.names[0]
    value = analysis.configuration.after.variable(found.path, name)
    if value is None:
        return None
    if not value.is_known:
        return f"unknown: {value.reason}"
    given = None if found.path else analysis.configuration.inputs.given.get(name)
    return redact.inline(redact.data(analysis.redactor, value)) + (
        f", from {given.origin}" if given else ""
    )


def _instances(analysis: Analysis, found: Found) -> tuple[Instance, ...] | str:
    instances = analysis.configuration.after.instances(found.path, found.target.address)
    if isinstance(instances, UnknownInstances):
        return instances.reason
    names = [*(f"module.{name}" for name in found.path), found.target.address.reference]
    keyed = zip(names, found.keys, strict=True)
    wanted = r"\.".join(re.escape(n) + (re.escape(key) or f"(?:{_KEY})?") for n, key in keyed)
    chosen = [instance for instance in instances if re.fullmatch(wanted, instance.address)]
    if any(found.keys) and not chosen:
        known = listing(instance.address for instance in instances) or "none"
        raise UsageError(f"no instance has that key; there are: {known}")
    built = []
    for instance in chosen:
        arguments = {
            name: redact.data(analysis.redactor, value)
            for name, value in instance.arguments.items()
            if found.has_setting(name)
        }
        built.append(Instance(instance.address, arguments, tuple(_lines(arguments))))
    return tuple(built)


def _lines(arguments: dict[str, object]) -> list[str]:
    """A list of objects, such as nested blocks, takes a line for each, to show their order."""
    lines = []
    for name, data in arguments.items():
        if isinstance(data, list) and len(data) > 1 and all(map(is_map, data)):
            lines += [f"{name}[{index}] = {redact.inline(item)}" for index, item in enumerate(data)]
        else:
            lines.append(f"{name} = {redact.inline(data)}")
    return lines
