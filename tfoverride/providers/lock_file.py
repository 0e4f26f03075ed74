"""The provider versions that a root module's `.terraform.lock.hcl` selects."""

from functools import cached_property

from tfoverride.providers.addresses import is_public, short_source
from tfoverride.records import Record
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Block
from tfoverride.syntax.parser import parse_file
from tfoverride.syntax.walk import plain_text
from tfoverride.workspace.base import Unreadable, Workspace


class LockedProvider(Record):
    """The version that a lock file selects of one provider, and where it says so."""

    version: str
    span: Span


class LockFile:
    """One lock file, read on first use. A missing or broken one locks nothing."""

    def __init__(self, workspace: Workspace, path: str) -> None:
        self._workspace = workspace
        self._path = path

    def versions(self, source: str) -> frozenset[str]:
        """The locked version of a public provider. Each engine's registry may have its own."""
        return frozenset(
            selection.version
            for locked, selection in self.selections.items()
            if is_public(locked) and short_source(locked) == short_source(source)
        )

    def selection(self, full_source: str) -> LockedProvider | None:
        return self.selections.get(full_source)

    @cached_property
    def selections(self) -> dict[str, LockedProvider]:
        selections = {}
        for block in self._provider_blocks():
            argument = block.argument("version")
            if argument and (version := plain_text(argument.expr)):
                selections[block.labels[0].lower()] = LockedProvider(version, argument.expr.span)
        return selections

    def _provider_blocks(self) -> list[Block]:
        try:
            text = self._workspace.read(self._path).decode("utf-8-sig")
        except (Unreadable, UnicodeDecodeError):
            return []
        parsed = parse_file(Source(self._path, text))
        if parsed.errors:
            return []
        blocks = [item for item in parsed.items if isinstance(item, Block)]
        return [block for block in blocks if block.type == "provider" and block.labels]
