"""What a caller can ask of an analysis."""

from collections.abc import Sequence
from typing import NamedTuple


class Options(NamedTuple):
    """`inputs` holds `("var", "NAME=VALUE")` and `("var-file", PATH)` in command-line order."""

    engine: str | None = None
    values: bool = True
    # Findings need only the merged side's values. Effects need both sides'.
    effects: bool = True
    inputs: Sequence[tuple[str, str]] = ()
    schema: str | None = None
    with_files: Sequence[str] = ()
    without_files: Sequence[str] = ()
    allow_read: Sequence[str] = ()
    show_secrets: bool = False
    impure: bool = False
    # Real paths that count as missing, so that the hook judges a commit and not the work tree.
    absent: frozenset[str] = frozenset()
