"""How a check is declared, and its page in `tfoverride rules`.

A check reads the recorded decisions and never merges again.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from inspect import cleandoc
from typing import Any, Generic, TypeVar

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.effects import InstanceEffect
from tfoverride.diagnostics import Diagnostic, Label, Severity
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.facts.moves import InstancePath
from tfoverride.merge.model import Merge, Target
from tfoverride.records import Record, astuple, replace
from tfoverride.source import Source, Span
from tfoverride.values.identity import identity_of
from tfoverride.values.value import Value

# A file's name alone on a line, above the file's indented text.
_FILE_HEADING = r"(?m)^(\S+):\n(?= {4})"
# An `Analysis`, `Sides` or a `RootChange`.
_Subject = TypeVar("_Subject")
MOST_LABELS = 5


class Page(Record):
    """The documentation of one merge rule or finding. Only a finding has a `severity`.

    `text` has a summary, more paragraphs, and then an example: `NAME:` above each indented file.
    """

    name: str
    text: str
    severity: Severity | None = None

    @property
    def paragraphs(self) -> list[str]:
        prose, *_ = self._sections()
        return [" ".join(part.split()) for part in prose.split("\n\n") if part.strip()]

    @property
    def example(self) -> dict[str, str]:
        """The text of each file, by name."""
        _, *sections = self._sections()
        files = {}
        for name, indented in zip(sections[::2], sections[1::2], strict=True):
            files[name] = re.sub("(?m)^ {4}", "", indented).rstrip() + "\n"
        return files

    def _sections(self) -> list[str]:
        """The prose, and then the name and the text of each file in turn."""
        return re.split(_FILE_HEADING, cleandoc(self.text))


def _page(name: str, text: str) -> Page:
    return Page(name, text, Severity.ERROR)


PAGES = (
    _page(
        "syntax",
        """A file cannot be parsed. The blocks around the error are still previewed.

    Curly quotes, non-breaking spaces, UTF-16 and conflict markers are named as the cause.

    main.tf:
        locals { size = 1 }
    override.tf:
        locals { size: 2 }
    """,
    ),
    _page(
        "invalid-argument",
        """The engine refuses an argument that is unknown, missing or malformed.

    main.tf:
        variable "size" { default = 1 }
    override.tf:
        variable "size" { defualt = 2 }
    """,
    ),
    _page(
        "invalid-block",
        """A block has an unknown type or the wrong labels, or is repeated where it may not be.

    main.tf:
        variable "size" { default = 1 }
    override.tf:
        varaible "size" { default = 2 }
    """,
    ),
    _page(
        "module-cycle",
        """A module calls itself, directly or through others.

    main.tf:
        module "app" { source = "example/app/aws" }
    override.tf:
        module "app" { source = "./" }
    """,
    ),
    _page(
        "terragrunt",
        """Terragrunt refuses a unit: its source is missing, or a generated file is in the way.

    That includes two `generate` blocks with one name.

    terragrunt.hcl:
        terraform { source = "./nowhere" }
    override.tf:
        locals { size = 2 }
    """,
    ),
    Page(
        "base-unavailable",
        """A part of a Terragrunt unit is not available, so what depends on it is not checked.

    For a remote source, run `tfoverride fetch` or `terragrunt init`. Or name a local copy of the
    module with `applies-to` in `.tfoverride.toml`.

    terragrunt.hcl:
        terraform { source = "git::https://example.com/modules.git//app" }
    override.tf:
        locals { size = 2 }
    """,
        Severity.NOTE,
    ),
    _page("unreadable", "A file cannot be read: a broken link, a named pipe or no permission."),
    _page("limit", "A file is past one of tfoverride's own limits. The engine may accept it."),
    Page(
        "unknown-ignore",
        """A `tfoverride:ignore` comment names no rule or check.

    main.tf:
        locals { size = 1 }
    override.tf:
        # tfoverride:ignore lost-kyes
        locals { size = 2 }
    """,
        Severity.WARNING,
    ),
    Page(
        "unused-ignore",
        """A `tfoverride:ignore` comment matches no warning or note. Errors cannot be accepted.

    main.tf:
        locals { size = 1 }
    override.tf:
        # tfoverride:ignore lost-keys
        locals { size = 2 }
    """,
        Severity.NOTE,
    ),
)
# The merge rules that can only refuse a module.
REFUSING_RULES = (
    "duplicate-base",
    "file-name",
    "forbidden-block",
    "forbidden-condition",
    "missing-base",
    "module-version",
    "required-in-base",
    "variable-nullable",
)


class Sides(Record):
    """The two sides of a comparison, of overrides or of revisions. `old` plays the state."""

    old: Evaluation
    new: Evaluation
    effects: Sequence[InstanceEffect]
    is_change: bool = False


class Finding(Record):
    """A diagnostic as a check yields it. The check adds its own code and severity."""

    message: str
    at: Label
    also: tuple[Label, ...] = ()
    help: str = ""
    lost: tuple[str, ...] = ()
    paste: str = ""

    def naming(self, override: Span) -> "Finding":
        """With a label on the override that causes it, unless that line is shown already."""
        if any(label.span.place == override.place for label in (self.at, *self.also)):
            return self
        return replace(self, also=(*self.also, Label(override, "this override causes it")))


def overridden_blocks(
    analysis: Analysis, type: str | None = None
) -> Iterator[tuple[Merge, Target]]:
    """The overridden blocks of one type, or of all."""
    for merge in analysis.merges:
        for target in merge.overridden:
            if type is None or target.address.type == type:
                yield merge, target


def declaration(
    side: Evaluation, path: InstancePath, below: tuple[str, ...] = ()
) -> tuple[ModuleCall, Target] | None:
    """The block that an address names and its module, whether or not it has that instance.

    The address starts in the module that the calls named in `below` lead to.
    """
    call = side.call(below + tuple(address.names[0] for address, _ in path[:-1]))
    target = call.merge.targets.get(path[-1][0]) if call else None
    return (call, target) if call and target else None


def identity_of_arguments(arguments: Mapping[str, Value]) -> Hashable:
    """What two blocks share if they set the same. A null argument is as good as none."""
    set_ones = ((name, value) for name, value in arguments.items() if not value.is_null)
    return frozenset((name, identity_of(value).digest) for name, value in set_ones)


def in_gone_text(path: str) -> Label:
    """A label on a file, about text that it no longer has or that is not read."""
    return Label(Span(Source(path, ""), 0, 0))


class Check(Record, Generic[_Subject]):
    """One kind of finding, and the function that looks for it."""

    name: str
    severity: Severity
    needs_values: bool
    find: Callable[[_Subject], Iterator[Finding]]

    @property
    def page(self) -> Page:
        return Page(self.name, self.find.__doc__ or "", self.severity)

    def run(self, subject: _Subject) -> Iterator[Diagnostic]:
        for finding in self.find(subject):
            yield Diagnostic(self.name, self.severity, *astuple(finding))


def check(
    name: str, severity: Severity, needs_values: bool = False
) -> Callable[[Callable[[_Subject], Iterator[Finding]]], Check[_Subject]]:
    """The docstring is the check's page. `--no-values` skips a check that `needs_values`.

    Where two checks share a name, only one has the page.
    """
    return lambda find: Check(name, severity, needs_values, find)


@cache
def checks_in(file: str) -> list[Check[Any]]:
    """Those of one file of this package, which is imported only now."""
    members = vars(import_module(f"tfoverride.checks.{file}")).values()
    return [member for member in members if isinstance(member, Check)]
