"""Advice for an override that is aimed at something inside a child module."""

from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.merge.sources import module_source
from tfoverride.module.address import ADDRESSED_TYPES
from tfoverride.module.discover import is_local_source
from tfoverride.records import replace
from tfoverride.source import Span
from tfoverride.syntax.body import Block, Item

# No module can have a variable of these names, so in JSON too they are meant as blocks.
_RESERVED = ("lifecycle", "locals")


def with_advice_on_children(configuration: Configuration) -> list[Diagnostic]:
    """The merge's diagnostics. Where an override belongs in a child's directory, they say so."""
    found = configuration.merge_diagnostics
    if not found:
        return found
    project = configuration.project
    advice: dict[Span, str] = {}
    for merge in configuration.merges:
        for call in merge.overridden:
            for item in _nested_for_child(call) if call.address.type == "module" else ():
                where = _where_to_override(project, merge, call)
                advice[item.header] = f"a call cannot change the module's own blocks: {where}"
        for block in merge.unmatched_blocks:
            children = project.local_family(merge)[1:]
            if child := next((each for each in children if block.address in each.targets), None):
                help = f"it is declared in a child: put an override file in {child.directory}/"
                if block.address.type == "variable":
                    help += ", or set this input in the call"
                advice[block.first_block.header] = help
    return [replace(each, help=advice.get(each.at.span, each.help)) for each in found]


def _nested_for_child(call: Target) -> Iterator[Item]:
    """What the overrides of a call hold that would have a meaning inside the module."""
    for override in call.overrides:
        for item in override.body:
            if item.name in _RESERVED or (isinstance(item, Block) and item.type in ADDRESSED_TYPES):
                yield item
            if isinstance(item, Block) and item.type == "lifecycle":
                # OpenTofu allows the block, but only for `enabled`.
                yield from (inner for inner in item.body if inner.name != "enabled")


def _where_to_override(project: Project, caller: Merge, call: Target) -> str:
    source = module_source(call)
    if source is None or not is_local_source(source):
        return "an override file belongs in that module's directory, so call a local copy of it"
    return f"put an override file in {project.local_directory(caller.directory, source)}/"
