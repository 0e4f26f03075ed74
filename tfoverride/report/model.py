"""The report. `docs/api.md` says which fields are public; the others only serve the renderers."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from tfoverride.compare.effects import Action as Action

# The `as` makes these names part of this module, which is all that renderers may import.
from tfoverride.diagnostics import Severity as Severity
from tfoverride.merge.model import SlotChange as SlotChange
from tfoverride.records import Record, replace
from tfoverride.roots.since import NotJudged as NotJudged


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


class Consequence(StrEnum):
    """What the change of a setting does to an object that exists, in the words of its caption."""

    REPLACES = "forces replacement"
    MAY_REPLACE = "the object may be replaced"
    IGNORED = "ignored for an object that exists"

    @classmethod
    def worst(cls, found: Collection["Consequence | None"]) -> "Consequence | None":
        return next((each for each in cls if each in found), None)


class Place(Record):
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


class Related(Record):
    """Another place that a diagnostic points at."""

    file: str
    line: int
    column: int
    message: str
    excerpt: Excerpt


class Diagnostic(Record):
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
    # The other modules that have the very same finding, in a file that they share.
    also_in: tuple[str, ...] = ()
    # Blocks that mend it, ready to paste.
    paste: str = ""

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)

    @property
    def message_and_help(self) -> str:
        """For a format that has one text for each finding."""
        text = f"{self.message}. Fix: {self.help}" if self.help else self.message
        return f"{text}\n{self.paste}" if self.paste else text


class SourceLine(Record):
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


class Snippet(Record):
    """The value of the argument `name`, or with no name a whole block, without its indent."""

    name: str | None
    lines: tuple[SourceLine, ...]


class Layer(Record):
    """What one file wrote for one setting, and the decision about it."""

    file: str
    line: int
    text: str
    outcome: LayerOutcome
    snippets: tuple[Snippet, ...]
    rule: str | None = None
    reason: str | None = None
    uncertain: bool = False
    # What an argument comes to, if its text does not say.
    value: str | None = None

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)


class MaskedEdit(Record):
    """An edit that an override masks: what the losing file said then and now, and where."""

    before: Layer | None
    after: Layer | None
    place: Place


class Setting(Record):
    """One argument, or all the nested blocks of one type, through every file that sets it."""

    name: str
    change: SlotChange
    rule: str | None
    before: Layer | None
    after: Layer | None
    layers: tuple[Layer, ...]
    # The first lines of the nested blocks that hold it, such as `lifecycle`.
    parents: tuple[str, ...] = ()
    findings: tuple[Diagnostic, ...] = ()
    # An override writes it or, between two revisions, the change edits it.
    is_touched: bool = True
    consequence: Consequence | None = None
    lost: tuple[str, ...] = ()
    converted: str | None = None
    # What the change means, where the diff does not say.
    remarks: tuple[str, ...] = ()
    masked_edit: MaskedEdit | None = None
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


class Instance(Record):
    """One instance of an explained block, with its arguments as data and as lines of text."""

    address: str
    arguments: Mapping[str, Any]
    lines: tuple[str, ...]
    # Whether it is all that its block gives, and has nothing that the source does not show.
    is_plain: bool


class Provider(Record):
    """The provider configuration that a resource uses, and the blocks that override it."""

    address: str
    overrides: tuple[Place, ...]


class Edit(Record):
    """One difference in an argument, ready to print. A side is None where nothing is set."""

    name: str
    before: str | None = None
    after: str | None = None
    # Said in place of the two sides, where they would not show the difference.
    remark: str = ""
    # The string that `name` is a part of, as in `policy, as JSON`.
    within: str = ""
    # The instance whose new value it gets, which is known only after apply.
    source: str = ""
    may_change: bool = False
    # It happens only if one of these instances is replaced.
    only_if_replaced: tuple[str, ...] = ()


class Effect(Record):
    """What happens to one resource instance or root output.

    `arguments` maps each name to its `before` and `after`, as far as they are set. A preview for
    people has only the names, since it shows `edits`.
    """

    address: str
    action: Action
    # The address with no instance keys, and the type of that block, such as `resource`.
    block: str
    block_type: str
    place: Place
    through: tuple[str, ...]
    arguments: Mapping[str, Mapping[str, Any]]
    reason: str | None = None
    # Nothing happens to it unless one of these instances is replaced.
    only_if_replaced: tuple[str, ...] = ()
    # The instances in its `replace_triggered_by` that replace it, or that may.
    triggered_by: tuple[str, ...] = ()
    # The argument paths that force its replacement, and those that may.
    forced_by: tuple[str, ...] = ()
    may_be_forced_by: tuple[str, ...] = ()
    # What makes the arguments in `forced_by` differ: other instances, or else some of `through`.
    forced_through: tuple[str, ...] = ()
    # There is a ground for that, or a trigger, and the object is not destroyed in any case.
    may_be_replaced: bool = False
    # The type of a resource that the index lacks, or else nothing.
    unindexed_type: str = ""
    # It changes only by an unknown, which may turn out to be the other side's value.
    may_be_same: bool = False
    # Only the new side has its block, and it is unknown whether that has any instance.
    may_be_added: bool = False
    # The arguments that differ and that `ignore_changes` covers.
    ignored: tuple[str, ...] = ()
    # The arguments that differ and for which the provider plans nothing.
    disregarded: tuple[str, ...] = ()
    create_first: bool = False
    # The address that a moved instance had. Without two revisions a move is an addition that
    # has this, and a removal that has `moved_to`.
    moved_from: str | None = None
    moved_to: str | None = None
    # What a `removed` block says of the object, if there is such a block.
    keeps_object: bool | None = None
    # An `import` block names the added instance.
    is_imported: bool = False
    # What adds or removes it, as in `count: 3 -> 2` or `count -> for_each`.
    repetition: str = ""
    # The differences that the diff of the source does not show.
    edits: tuple[Edit, ...] = ()
    # Those of its provider's configuration, such as another region.
    provider_edits: tuple[Edit, ...] = ()

    @property
    def has_object(self) -> bool:
        """Whether a plan creates and destroys it. A module that is not read stands for its own."""
        return self.block_type in ("resource", "module")

    @property
    def is_destroyed(self) -> bool:
        is_gone = self.action is Action.REMOVED and not self.keeps_object
        return self.has_object and (is_gone or self.action is Action.REPLACED)

    @property
    def has_another_provider(self) -> bool:
        return self.has_object and any(not edit.may_change for edit in self.provider_edits)


class Tally(Record):
    """How many objects a plan would add, change and so on, and how many root outputs differ."""

    add: int = 0
    change: int = 0
    replace: int = 0
    remove: int = 0
    move: int = 0
    forget: int = 0
    imports: int = 0
    may_change: int = 0
    # These are also among those that change, or that may.
    may_replace: int = 0
    outputs: int = 0
    outputs_may_change: int = 0

    @classmethod
    def of(cls, effects: Iterable[Effect]) -> "Tally":
        counts: Counter[str] = Counter()
        for effect in effects:
            is_counted = effect.has_object or effect.block_type == "output"
            if not is_counted or effect.only_if_replaced or effect.moved_to:
                continue
            counts["move"] += effect.moved_from is not None
            counts["may_replace"] += effect.may_be_replaced
            match effect.action:
                case Action.MAY_CHANGE:
                    counts["may_change" if effect.has_object else "outputs_may_change"] += 1
                case _ if effect.block_type == "output":
                    counts["outputs"] += 1
                case Action.MOVED:
                    kept = {*effect.ignored, *effect.disregarded}
                    counts["change"] += not kept.issuperset(effect.arguments)
                case Action.REPLACED:
                    counts["replace"] += 1
                case Action.ADDED:
                    counts["imports" if effect.is_imported else "add"] += effect.moved_from is None
                case Action.REMOVED:
                    counts["forget" if effect.keeps_object else "remove"] += 1
                case Action.CHANGED:
                    counts["change"] += 1
        return cls(**counts)


class Block(Record):
    """One top-level block, or one local, with all its settings."""

    address: str
    base: Place | None
    override_files: tuple[str, ...]
    settings: tuple[Setting, ...]
    header: str
    # Those that belong to no one setting.
    findings: tuple[Diagnostic, ...]
    existence: Existence = Existence.BOTH
    # The rest is only filled in for a block that is explained.
    effects: tuple[Effect, ...] = ()
    instances: tuple[Instance, ...] | None = None
    # Why the instances are not known.
    instances_unknown: str | None = None
    value: str | None = None
    provider: Provider | None = None

    @property
    def all_findings(self) -> set[Diagnostic]:
        return set(self.findings).union(*(setting.findings for setting in self.settings))


class Module(Record):
    """One directory, with its overridden blocks and, for a root, the effects."""

    path: str
    engine: str
    override_files: tuple[str, ...]
    blocks: tuple[Block, ...]
    effects: tuple[Effect, ...]
    engine_title: str
    # The instances that come and go of blocks with no effects of their own, such as module calls.
    expansions: tuple[Effect, ...] = ()
    # What concerns the whole module, such as a new backend.
    notices: tuple[str, ...] = ()
    # Whether its values were compared. Only then does having no effects mean that none change.
    is_compared: bool = False
    existence: Existence = Existence.BOTH
    # Whether two revisions differ in blocks that have no address, such as `import`.
    has_other_edits: bool = False
    # For each of `override_files`, the name of the file that it generates, or "" if it is one.
    generated_names: tuple[str, ...] = ()
    # The set of variable files that a root was judged with, if it has several.
    environment: str | None = None
    # That set is a lone file, which no settings name.
    is_taken_alone: bool = False
    # It is judged as a root, but has no backend or provider and lacks inputs.
    may_be_child: bool = False
    # The provider versions that its effects rest on, where it uses another major version.
    facts_from: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """What the text formats call it."""
        return f"{self.path} ({self.environment})" if self.environment else self.path

    @property
    def tally(self) -> Tally:
        return Tally.of(self.effects)

    @property
    def has_changes(self) -> bool:
        """Whether it differs in effect."""
        if self.effects or self.has_other_edits:
            return True
        if any(block.existence is not Existence.BOTH for block in self.blocks):
            return True
        return any(setting.is_changed for block in self.blocks for setting in block.settings)


class Since(Record):
    """The old side of a comparison of two revisions. Before the first commit there is none."""

    ref: str
    commit: str | None
    # How many modules the command was asked about, changed or not.
    modules: int
    not_judged: tuple[NotJudged, ...] = ()


class Report(Record):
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
    # The objects that the view's `replacements` asks for.
    replaced: tuple[str, ...] = ()

    def starting_with(self, path: str) -> "Report":
        """This report, with the module in `path` first."""
        modules = sorted(self.modules, key=lambda module: module.path != path)
        return replace(self, modules=tuple(modules))

    @property
    def tally(self) -> Tally:
        return Tally.of(effect for module in self.modules for effect in module.effects)

    @property
    def destroys(self) -> bool:
        """Whether an object is replaced, or is removed and not kept."""
        return any(effect.is_destroyed for module in self.modules for effect in module.effects)

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity is Severity.ERROR for diagnostic in self.diagnostics)

    @property
    def has_changes(self) -> bool:
        """Whether an override changes a setting, or with `since` whether revisions may differ."""
        if self.since:
            return bool(self.since.not_judged) or any(each.has_changes for each in self.modules)
        blocks = (block for module in self.modules for block in module.blocks)
        return any(setting.is_changed for block in blocks for setting in block.settings)


class RulePage(Record):
    """The documentation of a check, or of a merge rule, which has no `severity`."""

    name: str
    severity: Severity | None
    family: str
    paragraphs: tuple[str, ...]
    example: Mapping[str, str]
    engines: tuple[str, ...]
