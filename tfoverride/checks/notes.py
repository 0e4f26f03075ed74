"""Things that are worth knowing, and are often meant."""

import re
from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.rules.matching import override_name
from tfoverride.module import discover
from tfoverride.module.address import address_of, declared_by
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.load import read_config
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Block
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.git import GitError
from tfoverride.workspace.paths import join

_GUARDS = {
    "lifecycle.prevent_destroy": "a plan may now destroy this resource",
    "sensitive": "its value now shows in plans and logs",
    "ephemeral": "its value may now be saved in plans and state",
}
# How programs sign what they write, in a comment near the top.
_SIGNATURE = r"(?im)^\s*(#|//|/?\*).*(generated|do not (edit|modify))"
_SIGNATURE_CHARACTERS = 1000
# What LocalStack's `tflocal` writes, with no such comment.
_GENERATED_NAMES = ("localstack_providers_override.tf",)


def _own_merges(analysis: Analysis) -> list[Merge]:
    """The modules whose files the user can rename and commit, which leaves out installed ones."""
    return analysis.configuration.project.local_family(analysis.configuration.root)


def _start_of_file(analysis: Analysis, merge: Merge, name: str) -> Label:
    """The start of a file, which need not be one that is read."""
    for file in merge.module.files:
        if file.name == name:
            return Label(Span(file.source, 0, 0))
    path = analysis.configuration.workspace.origin(join(merge.directory, name))
    return Label(Span(Source(path, ""), 0, 0))


@check("guard-off", Severity.NOTE)
def guard_off(analysis: Analysis) -> Iterator[Finding]:
    """An override turns off `prevent_destroy`, `sensitive` or `ephemeral`.

    main.tf:
        variable "pin" { sensitive = true }
    override.tf:
        variable "pin" { sensitive = false }
    """
    for merge in analysis.merges:
        for target in merge.overridden:
            yield from _guards_turned_off(target)


def _guards_turned_off(target: Target) -> Iterator[Finding]:
    for name, consequence in _GUARDS.items():
        old = target.argument(name, Side.BEFORE)
        new = target.argument(name, Side.AFTER)
        if old is None or new is None:
            continue
        # OpenTofu lets `prevent_destroy` use variables, and then it may still be on.
        if flag_value(old) and not flag_value(new, default=True):
            yield Finding(
                f"`{new.name}` is turned off for `{target.address.reference}`: {consequence}",
                Label(new.header, "turned off"),
                (Label(old.header, "turned on here"),),
                "remove the override once it has served its purpose",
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
            # Such a file often holds credentials, or what is true of one machine only.
            if is_ignored or _looks_generated(file.name, file.source):
                help = "`--without` shows the module as it is without this file"
            else:
                help = "commit it if everyone should have it"
            yield Finding(
                f"git {verb} {file.name}, so it applies here but not in CI or for others",
                _start_of_file(analysis, merge, file.name),
                help=help,
            )


def _looks_generated(name: str, source: Source) -> bool:
    # JSON is the syntax for programs, and has no comment in which they could sign.
    if source.is_json or name in _GENERATED_NAMES:
        return True
    return re.search(_SIGNATURE, source.text[:_SIGNATURE_CHARACTERS]) is not None
