"""The order in which modules are analysed: callers before the modules that they call."""

from collections.abc import Callable, Iterable
from itertools import groupby

from tfoverride.roots.prescan import Prescan
from tfoverride.workspace.paths import shown_path


def callers_first(
    prescan: Prescan, directories: Iterable[str], loaded_family: Callable[[str], Iterable[str]]
) -> list[list[str]]:
    """`directories` in ranks, so that a module calls only those of later ranks.

    The prescan also sees calls in comments, which can close a false cycle. `loaded_family`
    settles that: it gives the modules that one really calls, and is far slower.
    """
    real_path = prescan.workspace.real_path
    chosen = sorted(set(directories))
    if len(chosen) < 2:
        return [chosen]
    called = {}
    for directory in chosen:
        called[directory] = set(map(shown_path, prescan.family(real_path(directory))))
    for directory in _in_cycles(called):
        called[directory] = set(loaded_family(directory))
    return _ranks(called)


def _in_cycles(called: dict[str, set[str]]) -> list[str]:
    found = []
    for directory, family in called.items():
        if any(directory in called.get(other, ()) for other in family - {directory}):
            found.append(directory)
    return found


def _ranks(called: dict[str, set[str]]) -> list[list[str]]:
    """By the number of callers, then by name.

    Each set holds indirect calls too, so a module always has more callers than its callers have.
    """
    callers = dict.fromkeys(called, 0)
    for family in called.values():
        for directory in family:
            if directory in callers:
                callers[directory] += 1
    ordered = sorted(called, key=lambda directory: (callers[directory], directory.split("/")))
    return [list(rank) for _, rank in groupby(ordered, callers.get)]
