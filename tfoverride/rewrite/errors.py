"""Why a module cannot be written out."""

from collections.abc import Iterable

from tfoverride.diagnostics import Diagnostic


class MergeError(Exception):
    """The module has an error, or no module without override files is known to equal it."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__("\n".join(f"{d.at.span.place}: {d.message}" for d in self.diagnostics))


class Refused(Exception):
    """What would be written could mean something else than the module. The message says why."""
