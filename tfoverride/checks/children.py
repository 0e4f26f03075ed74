"""Advice for an override that is aimed at something inside a child module."""

from collections import deque
from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, Label
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.merge.rules.matching import MISSING_BASE
from tfoverride.merge.sources import module_source
from tfoverride.module.address import ADDRESSED_TYPES, Address
from tfoverride.module.discover import is_local_source
from tfoverride.source import Span
from tfoverride.syntax.body import Argument, Block, Item

_ONLY_HERE = "an override file applies only to its own directory"
# No module can have a variable of these names, so in JSON too they are meant as blocks.
_RESERVED = ("lifecycle", "locals")


def with_advice_on_children(configuration: Configuration) -> list[Diagnostic]:
    """The merge's diagnostics. Where an override belongs in a child's directory, they say so."""
    found = configuration.merge_diagnostics
    if not found:
        return found
    better: dict[Diagnostic, Diagnostic] = {}
    advice: dict[Span, str] = {}
    for merge in configuration.merges:
        better.update(_declared_in_children(configuration.project, merge))
        for call in merge.overridden:
            if call.address.type == "module":
                for item in _nested_for_child(call):
                    where = _where_to_override(configuration.project, merge, call)
                    advice[item.header] = f"a call cannot change the module's own blocks: {where}"
    for diagnostic in found:
        if diagnostic.at.span in advice:
            better[diagnostic] = diagnostic._replace(help=advice[diagnostic.at.span])
    return [better.get(diagnostic, diagnostic) for diagnostic in found]


def _nested_for_child(call: Target) -> Iterator[Item]:
    """What the overrides of a call hold that would have a meaning inside the module."""
    for override in call.overrides:
        for item in override.body:
            if item.name in _RESERVED or (isinstance(item, Block) and item.type in ADDRESSED_TYPES):
                yield item
            if isinstance(item, Block) and item.type == "lifecycle":
                # OpenTofu allows the block, but only for `enabled`.
                yield from (inner for inner in item.body if not _is_enabled(inner))


def _is_enabled(item: Item) -> bool:
    return isinstance(item, Argument) and item.name == "enabled"


def _where_to_override(project: Project, caller: Merge, call: Target) -> str:
    source = module_source(call)
    if source is None or not is_local_source(source):
        return "an override file belongs in that module's directory, so call a local copy of it"
    return f"put an override file in {project.local_directory(caller.directory, source)}/"


def _declared_in_children(
    project: Project, merge: Merge
) -> Iterator[tuple[Diagnostic, Diagnostic]]:
    """Each missing base that a child declares or may declare, and its better diagnostic."""
    missing = [
        (block.address, finding)
        for block in merge.unmatched_blocks
        for finding in block.findings
        if finding.code == MISSING_BASE.name
    ]
    if not missing:
        return
    declared, unread = _search_children(project, merge)
    for address, finding in missing:
        if address in declared:
            block, where = declared[address]
            also = (*finding.also, Label(block.first_block.header, "declared in a child module"))
            help = f"{_ONLY_HERE}: {where}"
            if address.type == "variable":
                help += ", or set this input in the call"
            if finding.also:
                help += f"; or {finding.help}"
            yield finding, finding._replace(also=also, help=help)
        elif unread and not finding.also:
            help = f"{finding.help}; if it is inside `{unread.address}`, {_ONLY_HERE}"
            yield finding, finding._replace(help=help)


def _search_children(
    project: Project, top: Merge
) -> tuple[dict[Address, tuple[Target, str]], Target | None]:
    """The nearest block at each address with where to override it, and a call that is unread."""
    declared: dict[Address, tuple[Target, str]] = {}
    unread = None
    seen = {top}
    # A module that `init` downloads is not the user's to change, and neither are its children.
    pending: deque[tuple[Merge, str | None]] = deque([(top, None)])
    while pending:
        caller, inherited = pending.popleft()
        for call in caller.of_type("module"):
            directory = project.child_directory(caller, call)
            if directory is None:
                unread = unread or call
                continue
            child = project.merge(directory)
            if child in seen:
                continue
            seen.add(child)
            where = inherited or _where_to_override(project, caller, call)
            for address, block in child.targets.items():
                declared.setdefault(address, (block, where))
            is_local = inherited is None and is_local_source(module_source(call) or "")
            pending.append((child, None if is_local else where))
    return declared, unread
