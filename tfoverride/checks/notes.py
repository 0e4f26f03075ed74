"""Things that are worth knowing, and are often meant."""

from collections.abc import Iterable, Iterator
from weakref import WeakSet

from tfoverride.checks.definition import Finding, check, in_gone_text, overridden_blocks
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.lang.constraints import newer_types
from tfoverride.lang.function_names import may_be_newer
from tfoverride.merge.built_in import newer_items
from tfoverride.merge.model import Cascade, Merge, Outcome, Side, Target, winner_of
from tfoverride.merge.rules.matching import override_name
from tfoverride.module import discover
from tfoverride.module.address import address_of, declared_by
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.grammar import PROVIDER_BODY, ArgumentKind, BlockSchema
from tfoverride.module.load import read_config
from tfoverride.module.validate import describe_place
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.syntax.walk import walk
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.git import GitError
from tfoverride.workspace.paths import join

_GUARDS = {
    "lifecycle.prevent_destroy": "a plan may now destroy this resource",
    "sensitive": "its value now shows in plans and logs",
    "ephemeral": "its value may now be saved in plans and state",
}
_MOST_OTHER_PLACES = 3
# Roots share their children's files, which need only one search.
_WITH_KNOWN_CALLS: WeakSet[Source] = WeakSet()


def _own_merges(analysis: Analysis) -> list[Merge]:
    """The modules whose files the user can rename and commit, which leaves out installed ones."""
    return analysis.configuration.project.local_family(analysis.configuration.root)


def _start_of_file(analysis: Analysis, merge: Merge, name: str) -> Label:
    """The start of a file, which need not be one that is read."""
    for file in merge.module.files:
        if file.name == name:
            return Label(Span(file.source, 0, 0))
    return in_gone_text(analysis.configuration.workspace.origin(join(merge.directory, name)))


@check("guard-off", Severity.NOTE)
def guard_off(analysis: Analysis) -> Iterator[Finding]:
    """An override or a change turns off `prevent_destroy`, `sensitive` or `ephemeral`.

    main.tf:
        variable "pin" { sensitive = true }
    override.tf:
        variable "pin" { sensitive = false }
    """
    help = "remove the override once it has served its purpose"
    for _, target in overridden_blocks(analysis):
        yield from guards_turned_off(target, Side.BEFORE, target, help)


def guards_turned_off(old: Target, old_side: Side, new: Target, help: str) -> Iterator[Finding]:
    for name, consequence in _GUARDS.items():
        was = old.argument(name, old_side)
        now = new.argument(name)
        # OpenTofu lets `prevent_destroy` use variables, and then it may still be on.
        if was and flag_value(was) and not (now and flag_value(now, default=True)):
            yield Finding(
                f"`{was.name}` is turned off for `{new.address.reference}`: {consequence}",
                Label((now or new.first_block).header, "turned off"),
                (Label(was.header, "turned on here"),) if old is new else (),
                help,
            )


@check("near-miss-name", Severity.NOTE)
def near_miss_name(analysis: Analysis) -> Iterator[Finding]:
    """A file's name is nearly an override file's, so it is an ordinary file or is not read.

    main.tf:
        locals { size = 1 }
    dev-override.tf:
        locals { name = "dev" }
    """
    for merge in _own_merges(analysis):
        for file in merge.module.files:
            if discover.is_near_miss(file.name):
                message = f"{file.name} is an ordinary file"
                help = f"if it should override, rename it to {override_name(file.name)}"
                yield Finding(message, _start_of_file(analysis, merge, file.name), help=help)
        for name in merge.module.listing.unread:
            if discover.has_override_stem(name):
                help = "an override file ends in `.tf` or `.tf.json`, or `.tofu` for OpenTofu"
                message = f"{merge.engine.title} does not read {name}"
                yield Finding(message, _start_of_file(analysis, merge, name), help=help)


@check("hidden-file", Severity.NOTE)
def hidden_file(analysis: Analysis) -> Iterator[Finding]:
    """OpenTofu does not read `x.tf` at all if there is an `x.tofu`.

    This is noted only if the hidden file is an override file, or declares a block that an override
    names.

    main.tf:
        locals { size = 1 }
    override.tf:
        locals { size = 2 }
    override.tofu:
        locals { size = 3 }
    """
    workspace = analysis.configuration.workspace
    for merge in _own_merges(analysis):
        for name, twin in merge.module.listing.hidden_by.items():
            if not (discover.is_override(name) or _declares_overridden(workspace, merge, name)):
                continue
            message = f"{merge.engine.title} does not read {name}, because {twin} hides it"
            help = f"repeat in {twin} whatever both engines should see"
            yield Finding(message, _start_of_file(analysis, merge, name), help=help)


def _declares_overridden(workspace: Workspace, merge: Merge, name: str) -> bool:
    """Whether a file that is not read has a block, or a local, that an override file has too."""
    overridden = {target.address for target in (*merge.overridden, *merge.unmatched_blocks)}
    if not overridden:
        return False
    _, parsed = read_config(workspace, join(merge.directory, name), merge.module.grammar)
    declared = set()
    for item in parsed.items:
        if isinstance(item, Block):
            declared.update(declared_by(item) or [address_of(item)])
    return not overridden.isdisjoint(declared)


@check("untracked-override", Severity.NOTE)
def untracked_override(analysis: Analysis) -> Iterator[Finding]:
    """Git ignores or does not track an override file, so this machine differs from CI.

    The stock `.gitignore` for Terraform hides every override file.

    .gitignore:
        override.tf
    main.tf:
        locals { size = 1 }
    override.tf:
        locals { size = 2 }
    """
    workspace = analysis.configuration.workspace
    for merge in _own_merges(analysis):
        for file in merge.module.override_files:
            path = join(merge.directory, file.name)
            try:
                if not workspace.is_untracked(path):
                    continue
                is_ignored = workspace.is_ignored(path)
            except GitError:
                # A note is no reason to fail where git cannot be asked.
                return
            verb = "ignores" if is_ignored else "does not track"
            yield Finding(
                f"git {verb} {file.name}, so it applies here but not in CI or for others",
                _start_of_file(analysis, merge, file.name),
                help="`--without` shows the module as it is without this file",
            )


@check("redundant-override", Severity.NOTE)
def redundant_override(analysis: Analysis) -> Iterator[Finding]:
    """An override changes nothing, because it says what is in effect without it.

    It is reported for a whole file. With `--since`, and in the hooks, it is also reported for one
    setting that the base has just caught up with. Remove such an override: it would hide the next
    edit of the base.

    main.tf:
        locals { size = 2 }
    override.tf:
        locals { size = 2 }
    """
    for merge in analysis.merges:
        if not merge.module.override_files:
            continue
        needed = _files_that_matter(merge)
        for file in merge.module.override_files:
            if file.is_whole and file.items and file.source not in needed:
                yield Finding(
                    f"{file.name} changes nothing: all that it sets is already so",
                    Label(file.items[0].header),
                    help="delete it, or it will hide the next edit of the base",
                )


def _files_that_matter(merge: Merge) -> set[Source]:
    """The files that change something, and those that another finding already speaks of."""
    found = {diagnostic.at.span.in_file.source for diagnostic in merge.diagnostics}
    for target in (*merge.overridden, *merge.unmatched_blocks):
        if not target.bases and target.address.type != "terraform":
            found.update(block.source for block in target.overrides)
        for cascade in target.cascades.values():
            found.update(_changers(cascade))
    return found


def _changers(cascade: Cascade) -> Iterator[Source]:
    for position, decision in enumerate(cascade.decisions):
        if decision.outcome is Outcome.REJECTED:
            # Its error may stand in the base, as for a required argument that only it sets.
            yield decision.entry.items[0].source
        if decision.outcome not in (Outcome.ADDED, Outcome.REPLACED):
            continue
        earlier = winner_of(cascade.decisions[:position])
        if earlier is None or not same_meaning(earlier.entry.items, decision.entry.items):
            yield decision.entry.items[0].source


@check("newer-syntax", Severity.NOTE)
def newer_syntax(analysis: Analysis) -> Iterator[Finding]:
    """An ordinary file uses a block, argument or function that no known engine has.

    A newer engine may accept it, so it is no error. What depends on it is unknown, and all else
    is previewed and merged. Each name gets one note in a module, however often it is used.

    It stays an error in an override file, where tfoverride could not tell how it merges. So
    does a name that is a letter or two from a known one, or that only the other engine has.

    main.tf:
        variable "size" { default = 1 }
        policy_set "main" { level = "strict" }
    override.tf:
        variable "size" { default = 2 }
    """
    for merge in analysis.merges:
        places: dict[str, list[Span]] = {}
        for subject, span in _unknown_names(merge):
            places.setdefault(subject, []).append(span)
        known = f"{merge.engine.title} {merge.engine.newest_version}"
        for subject, (first, *others) in places.items():
            yield Finding(
                f"{known} has no {subject}, but a newer engine may accept it",
                Label(first, "unknown to tfoverride"),
                tuple(Label(span, "also used here") for span in others[:_MOST_OTHER_PLACES]),
                "what depends on it is unknown here; `validate` tells if your engine has it",
            )


def _unknown_names(merge: Merge) -> Iterator[tuple[str, Span]]:
    """Each use of an unknown name, with a phrase for it such as "function `clamp`"."""
    for file in merge.module.base_files:
        for item, path in file.unknown_items:
            yield _subject(item, path), item.header
        if file.source in _WITH_KNOWN_CALLS:
            continue
        calls = list(_newer_calls(file.items, merge.module.grammar))
        if not calls:
            _WITH_KNOWN_CALLS.add(file.source)
        for noun, call in calls:
            yield (
                f"{noun} `{call.name}`",
                Span(call.source, call.start, call.start + len(call.name)),
            )
    for target in merge.targets.values():
        for item in newer_items(target):
            yield _subject(item, target.address.names[:1]), item.header


def _subject(item: Item, path: tuple[str, ...]) -> str:
    # A top-level key of a JSON file is read as an argument, but can only be a block.
    noun = "argument" if isinstance(item, Argument) and path else "block"
    return f"{noun} `{item.name}` {describe_place(path)}"


def _newer_calls(items: Iterable[Item], grammar: BlockSchema) -> Iterator[tuple[str, tree.Call]]:
    """The unknown functions in expressions, and the unknown constructors in types."""
    for item in items:
        if isinstance(item, Argument):
            # Every call has a parenthesis, which JSON may also write as an escape.
            kind = grammar.kind_of(item.name) if item.json or "(" in item.span.text else None
            if kind is ArgumentKind.EXPRESSION:
                calls = (part for part in walk(item.expr) if isinstance(part, tree.Call))
                yield from (("function", call) for call in calls if may_be_newer(call.name))
            elif kind is ArgumentKind.TYPE:
                yield from (("type", call) for call in newer_types(item.expr))
        elif item.type in grammar.blocks:
            yield from _newer_calls(item.body, grammar.blocks[item.type])
        elif grammar.nests:
            yield from _newer_calls(item.body, PROVIDER_BODY)
