"""What a caller can ask for."""

from collections.abc import Sequence
from typing import NamedTuple


class Options(NamedTuple):
    """How modules are loaded and evaluated."""

    engine: str | None = None
    values: bool = True
    # Findings need only the merged side's values. Effects need both sides'.
    effects: bool = True
    # `("var", "NAME=VALUE")` and `("var-file", PATH)`, in the order of the command line.
    inputs: Sequence[tuple[str, str]] = ()
    schema: str | None = None
    with_files: Sequence[str] = ()
    without_files: Sequence[str] = ()
    allow_read: Sequence[str] = ()
    show_secrets: bool = False
    impure: bool = False


class View(NamedTuple):
    """What a report shows."""

    # The text formats need snippets and short values, which JSON and the API do without.
    for_people: bool = False
    only: Sequence[str] = ()
    ignore: Sequence[str] = ()
    full: bool = False
    notes: bool = True
