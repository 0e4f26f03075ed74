"""The report. `docs/api.md` says which fields are public; the others only serve the renderers."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from tfoverride.compare.actions import Action as Action

# The `as` makes these names part of this module, which is all that renderers may import.
from tfoverride.diagnostics import Severity as Severity
from tfoverride.merge.model import SlotChange as SlotChange

FORMAT_VERSION = "1.0"
# The text shows a few instances of each block, so the others need no edits.
MOST_INSTANCES_SHOWN = 3


class LayerOutcome(StrEnum):
    """What became, in the end, of what one file wrote for a setting."""

    EFFECTIVE = "effective"
    REPLACED = "replaced"
    IGNORED = "ignored"
    REJECTED = "rejected"


class Existence(StrEnum):
    """Whether a block or a module is at both of two revisions, or only at one."""

    BOTH = "both"
    ADDED = "added"
    REMOVED = "removed"


class Place(NamedTuple):
    """A line of a file."""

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
    """Another place that a diagnostic points at."""

    file: str
    line: int
    column: int
    message: str
    excerpt: Excerpt


class Diagnostic(NamedTuple):
    """An error, a warning or a note, and where it is."""

    code: str
    severity: Severity
    message: str
    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    related: tuple[Related, ...]
    help: str
    # The words under the marked part of the excerpt.
    label: str
    excerpt: Excerpt
    # The names that it reports as lost.
    lost: tuple[str, ...] = ()
    # The path of its module, and the first line of the top-level block that it is in, if any.
    module: str = ""
    block: str = ""

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)

    @property
    def message_and_help(self) -> str:
        """For a format that has one text for each finding."""
        return f"{self.message}. Fix: {self.help}" if self.help else self.message


class SourceLine(NamedTuple):
    """One line of a snippet, with what a diff needs to know about it."""

    text: str
    # The text without its layout. It is empty for a blank line.
    meaning: str
    # The names of the keys and blocks that hold the line, and last the name that it sets.
    path: tuple[str, ...]
    # How many brackets and heredocs are open around it.
    level: int
    opens: bool = False
    closes: bool = False
    # A number for each masked secret, which is the same for the same secret. It is never printed.
    secrets: tuple[int, ...] = ()

    @property
    def indent(self) -> str:
        return self.text.removesuffix(self.text.lstrip())

    @property
    def name(self) -> str:
        """What `Setting.lost` calls the key or the argument that starts on this line."""
        return ".".join(self.path)


class Snippet(NamedTuple):
    """The value of the argument `name`, or with no name a whole block, without its indent."""

    name: str | None
    lines: tuple[SourceLine, ...]


class Layer(NamedTuple):
    """What one file wrote for one setting, and the decision about it."""

    file: str
    line: int
    text: str
    outcome: LayerOutcome
    rule: str | None
    reason: str | None
    uncertain: bool
    snippets: tuple[Snippet, ...]
    # What an argument comes to, if its text does not say.
    value: str | None

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)


class HiddenEdit(NamedTuple):
    """An edit that an override masks: what the losing file said then and now, and where."""

    before: Layer | None
    after: Layer | None
    place: Place


class Setting(NamedTuple):
    """One argument, or all the nested blocks of one type, through every file that sets it."""

    name: str
    change: SlotChange
    rule: str | None
    before: Layer | None
    after: Layer | None
    layers: tuple[Layer, ...]
    lost: tuple[str, ...]
    converted: str | None
    # The first lines of the nested blocks that hold it, such as `lifecycle`.
    parents: tuple[str, ...]
    # What the change means, where the diff does not say.
    remarks: tuple[str, ...]
    findings: tuple[Diagnostic, ...]
    is_overridden: bool
    hidden_edit: HiddenEdit | None = None
    # The description of a variable or an output, which no object ever gets.
    is_documentation: bool = False

    @property
    def short_name(self) -> str:
        """The name without those of its parents."""
        return self.name.rpartition(".")[2]

    @property
    def is_changed(self) -> bool:
        is_same = self.change in (SlotChange.KEPT, SlotChange.RESTATED, SlotChange.MASKED)
        return not is_same or self.converted is not None


class Instance(NamedTuple):
    """One instance of an explained block, with its arguments as data and as lines of text."""

    address: str
    arguments: Mapping[str, Any]
    lines: tuple[str, ...]
    # Whether it is all that its block gives, and has nothing that the source does not show.
    is_plain: bool


class Provider(NamedTuple):
    """The provider configuration that a resource uses, and the blocks that override it."""

    address: str
    overrides: tuple[Place, ...]


class Block(NamedTuple):
    """One top-level block, or one local, with all its settings."""

    address: str
    base: Place | None
    override_files: tuple[str, ...]
    settings: tuple[Setting, ...]
    header: str
    # Those that belong to no one setting.
    findings: tuple[Diagnostic, ...]
    # The rest is only filled in for a block that is explained.
    instances: tuple[Instance, ...] | None = None
    # Why the instances are not known.
    instances_unknown: str | None = None
    value: str | None = None
    provider: Provider | None = None
    existence: Existence = Existence.BOTH


class Edit(NamedTuple):
    """One difference in an argument, ready to print. A side is None where nothing is set."""

    name: str
    before: str | None
    after: str | None
    may_change: bool = False
    # Whether the sides read the same only because what differs is masked.
    is_masked: bool = False
    # It happens only if one of these instances is replaced.
    only_if_replaced: tuple[str, ...] = ()


class Effect(NamedTuple):
    """What happens to one resource instance or root output.

    `arguments` maps each name to its `before` and `after`, as far as they are set.
    """

    address: str
    action: Action
    arguments: Mapping[str, Mapping[str, Any]]
    through: tuple[str, ...]
    reason: str | None
    block: str
    place: Place
    edits: tuple[Edit, ...]
    # Nothing happens to it unless one of these instances is replaced.
    only_if_replaced: tuple[str, ...] = ()
    # The instances in its `replace_triggered_by` that replace it, or that may.
    triggered_by: tuple[str, ...] = ()
    # The address that a moved instance had.
    moved_from: str | None = None
    # What a `removed` block says of the object, if there is such a block.
    keeps_object: bool | None = None
    # A data source or an ephemeral resource, which a plan neither creates nor destroys.
    is_only_read: bool = False

    @property
    def is_counted(self) -> bool:
        """In a summary, a data source that comes or goes would pass for an object that does."""
        return not (self.is_only_read and self.action in (Action.ADDED, Action.REMOVED))


class Expansion(NamedTuple):
    """The keys of a block's instances, such as `[0]`, where they differ."""

    block: str
    place: Place
    argument: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    through: tuple[str, ...]


class Module(NamedTuple):
    """One directory, with its overridden blocks and, for a root, the effects."""

    path: str
    engine: str
    override_files: tuple[str, ...]
    blocks: tuple[Block, ...]
    effects: tuple[Effect, ...]
    engine_title: str
    expansions: tuple[Expansion, ...] = ()
    # What concerns the whole module, such as a new backend.
    notices: tuple[str, ...] = ()
    # Whether its values were compared. Only then does having no effects mean that none change.
    is_compared: bool = False
    existence: Existence = Existence.BOTH
    # Whether two revisions differ in blocks that have no address, such as `import`.
    has_other_edits: bool = False
    # For each of `override_files`, the name of the file that it generates, or "" if it is one.
    generated_names: tuple[str, ...] = ()

    @property
    def has_changes(self) -> bool:
        """Whether it differs in effect."""
        if self.effects or self.has_other_edits:
            return True
        if any(block.existence is not Existence.BOTH for block in self.blocks):
            return True
        return any(setting.is_changed for block in self.blocks for setting in block.settings)


class Since(NamedTuple):
    """The old side of a comparison of two revisions. Before the first commit there is none."""

    ref: str
    commit: str | None
    # How many modules the command was asked about, changed or not.
    modules: int


class Report(NamedTuple):
    """All that one run found: its modules, and the diagnostics of them all."""

    modules: tuple[Module, ...]
    diagnostics: tuple[Diagnostic, ...]
    # Where else there are override files, if these modules have none.
    elsewhere: tuple[str, ...] = ()
    since: Since | None = None
    # A limit stopped an evaluation for `check`, whether or not the note on that is ignored.
    stopped_early: bool = False
    # Whether `check` fails. Each root has a threshold of its own, which its settings may give.
    fails: bool = False

    def starting_with(self, path: str) -> "Report":
        """This report, with the module in `path` first."""
        modules = sorted(self.modules, key=lambda module: module.path != path)
        return self._replace(modules=tuple(modules))

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity is Severity.ERROR for diagnostic in self.diagnostics)

    @property
    def has_changes(self) -> bool:
        """Whether an override changes a setting, or with `since` whether two revisions differ."""
        if self.since:
            return any(module.has_changes for module in self.modules)
        blocks = (block for module in self.modules for block in module.blocks)
        return any(setting.is_changed for block in blocks for setting in block.settings)


class RulePage(NamedTuple):
    """The documentation of a check, or of a merge rule, which has no `severity`."""

    name: str
    severity: Severity | None
    family: str
    paragraphs: tuple[str, ...]
    example: Mapping[str, str]
    engines: tuple[str, ...]
