"""The engine of a child module that is named by itself. It has no lock file to tell by."""

from collections.abc import Callable

from tfoverride.diagnostics import UsageError
from tfoverride.engines import Engine
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.select import modules_below
from tfoverride.workspace.paths import shown_path


class CallersEngines:
    """Finds the roots that call a module. That reads the whole repository, once for a run."""

    def __init__(self, prescan: Prescan, engine_of_root: Callable[[str], Engine]) -> None:
        self._prescan = prescan
        self._engine_of_root = engine_of_root
        self._callers: dict[str, dict[str, set[str]]] = {}

    def of(self, directory: str) -> Engine | None:
        """The engine of the roots that call the module, if there are any and they agree."""
        workspace = self._prescan.workspace
        repository = workspace.repository(directory)
        top = repository.root if repository else workspace.real_path(".")
        if top not in self._callers:
            self._callers[top] = self._find_callers(top)
        callers = self._callers[top]
        roots = [
            caller
            for caller in callers.get(workspace.real_path(directory), ())
            if caller not in callers
        ]
        try:
            engines = {self._engine_of_root(shown_path(root)) for root in roots}
        except UsageError:
            return None  # Wrong settings elsewhere are no reason to fail here.
        return engines.pop() if len(engines) == 1 else None

    def _find_callers(self, top: str) -> dict[str, set[str]]:
        """For each module that is called, all that call it, directly or not."""
        workspace = self._prescan.workspace
        callers: dict[str, set[str]] = {}
        try:
            for caller in map(workspace.real_path, modules_below(workspace, [top], [])):
                for called in self._prescan.family(caller):
                    if called != caller:
                        callers.setdefault(called, set()).add(caller)
        except UsageError:
            return {}
        return callers
