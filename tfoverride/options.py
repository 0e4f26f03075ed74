"""What a caller can ask for. These are named tuples, so that a run with nothing to do is quick."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tfoverride.diagnostics import Severity

_VARIABLE_OPTION = r"--?(var|var-file)(?:=(.*))?"


def variable_options(arguments: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The `-var` and `-var-file` options among an engine's arguments, as `Options.inputs`."""
    words = iter(arguments)
    for word in words:
        if found := re.fullmatch(_VARIABLE_OPTION, word, re.DOTALL):
            yield found[1], found[2] or next(words, "")


class Options(NamedTuple):
    """How modules are loaded and evaluated."""

    engine: str | None = None
    values: bool = True
    # Findings need only the merged side's values. Effects need both sides'.
    effects: bool = True
    # `("var", "NAME=VALUE")` and `("var-file", PATH)`, in the order of the command line.
    inputs: Sequence[tuple[str, str]] = ()
    # From the settings. They are read before any input of the command line or the environment.
    var_files: Sequence[str] = ()
    # The name of the one environment to take, of a root that has several.
    environment: str | None = None
    # `--since` takes a lone variable file for an environment. The hooks do not.
    infers_environments: bool = False
    schema: str | None = None
    with_files: Sequence[str] = ()
    without_files: Sequence[str] = ()
    allow_read: Sequence[str] = ()
    show_secrets: bool = False
    # The output is for others to read, as a pull-request comment is.
    is_posted: bool = False
    impure: bool = False
    # The options were written for the new revision, so they may name what the old one lacks.
    is_old_revision: bool = False
    # The locations of the files that the change under review adds, edits or deletes.
    changed_files: frozenset[str] = frozenset()
    # The least severity that fails `check`. By default that is a warning.
    fail_on: "Severity | None" = None

    @property
    def given_files(self) -> list[str]:
        """The variable files of the command line."""
        return [text for option, text in self.inputs if option == "var-file"]


class View(NamedTuple):
    """What a report shows."""

    # The text formats need snippets and short values, which JSON and the API do without.
    for_people: bool = False
    only: Sequence[str] = ()
    ignore: Sequence[str] = ()
    full: bool = False
    notes: bool = True
    # With two revisions, leave out the warnings and notes that the old one had too.
    only_new: bool = False
    # With two revisions, name the objects that are replaced where an override is edited.
    replacements: bool = False
