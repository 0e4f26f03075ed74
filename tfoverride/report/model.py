"""The report. `docs/api.md` says which fields are public; the others only serve the renderers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

FORMAT_VERSION = "1.0"
# The text shows a few instances of each block, so the others need no edits.
MOST_INSTANCES_SHOWN = 3


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Excerpt(NamedTuple):
    """One line of source, cut where the marked part starts and ends."""

    before: str
    marked: str
    after: str


class Related(NamedTuple):
    file: str
    line: int
    column: int
    message: str
    excerpt: Excerpt


class Diagnostic(NamedTuple):
    code: str
    severity: str
    message: str
    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    related: tuple[Related, ...]
    help: str
    label: str
    excerpt: Excerpt


class Snippet(NamedTuple):
    """The value of the argument `name`, or with no name a whole block, without its indent."""

    name: str | None
    lines: tuple[str, ...]


class Layer(NamedTuple):
    """What one file wrote for one setting, and the decision about it."""

    file: str
    line: int
    text: str
    outcome: str
    rule: str | None
    reason: str | None
    uncertain: bool
    snippets: tuple[Snippet, ...]
    value: str | None


class Setting(NamedTuple):
    name: str
    change: str
    rule: str | None
    before: Layer | None
    after: Layer | None
    layers: tuple[Layer, ...]
    lost: tuple[str, ...]
    converted: str | None
    parents: tuple[str, ...]
    remarks: tuple[str, ...]
    findings: tuple[Diagnostic, ...]
    is_overridden: bool

    @property
    def is_changed(self) -> bool:
        return self.change not in ("kept", "restated") or self.converted is not None


class Instance(NamedTuple):
    address: str
    arguments: Mapping[str, Any]
    lines: tuple[str, ...]


class Block(NamedTuple):
    """`instances` is a reason where they are unknown, and None unless the block is explained."""

    address: str
    base: Place | None
    override_files: tuple[str, ...]
    settings: tuple[Setting, ...]
    header: str
    findings: tuple[Diagnostic, ...]
    instances: tuple[Instance, ...] | str | None = None
    value: str | None = None


class Edit(NamedTuple):
    """One difference in an argument, ready to print. A side is None where nothing is set."""

    name: str
    before: str | None
    after: str | None
    may_change: bool = False


class Effect(NamedTuple):
    """`arguments` maps each name to its `before` and `after`, as far as they are set."""

    address: str
    action: str
    arguments: Mapping[str, Mapping[str, Any]]
    through: tuple[str, ...]
    reason: str | None
    block: str
    place: Place
    edits: tuple[Edit, ...]


class Expansion(NamedTuple):
    """The keys of a block's instances, such as `[0]`, where they differ."""

    block: str
    place: Place
    argument: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    through: tuple[str, ...]


class Module(NamedTuple):
    path: str
    engine: str
    override_files: tuple[str, ...]
    blocks: tuple[Block, ...]
    effects: tuple[Effect, ...]
    engine_title: str
    expansions: tuple[Expansion, ...] = ()
    notices: tuple[str, ...] = ()


class Report(NamedTuple):
    modules: tuple[Module, ...]
    diagnostics: tuple[Diagnostic, ...]
    # Where else there are override files, if these modules have none.
    elsewhere: tuple[str, ...] = ()

    def starting_with(self, path: str) -> "Report":
        """This report, with the module in `path` first."""
        modules = sorted(self.modules, key=lambda module: module.path != path)
        return self._replace(modules=tuple(modules))

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    @property
    def has_changes(self) -> bool:
        blocks = (block for module in self.modules for block in module.blocks)
        return any(setting.is_changed for block in blocks for setting in block.settings)


class RulePage(NamedTuple):
    """`kind` is `rule`, or a check's severity."""

    name: str
    kind: str
    family: str
    paragraphs: tuple[str, ...]
    example: Mapping[str, str]
    engines: tuple[str, ...]
