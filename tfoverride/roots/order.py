"""The order in which modules are analysed: callers before the modules that they call."""

from collections.abc import Callable, Iterable, Sequence

from tfoverride.roots.prescan import Prescan
from tfoverride.workspace.paths import shown_path


def callers_first(
    prescan: Prescan, directories: Iterable[str], loaded_family: Callable[[str], Iterable[str]]
) -> list[str]:
    """`directories` in an order that their calls decide, and that their own order does not.

    The prescan also sees calls in comments, which can close a false cycle. `loaded_family`
    settles that: it gives the modules that one really calls, and is far slower.
    """
    real_path = prescan.workspace.real_path
    chosen = sorted(set(directories))
    if len(chosen) < 2:
        return chosen
    called = {}
    for directory in chosen:
        called[directory] = set(map(shown_path, prescan.family(real_path(directory))))
    for directory in _in_cycles(called):
        called[directory] = set(loaded_family(directory))
    return _sorted(called)


def uncalled(prescan: Prescan, directories: Sequence[str]) -> list[str]:
    """Those of `directories` that none of the others seems to call."""
    called = set()
    for directory in directories:
        _, *others = prescan.family(prescan.workspace.real_path(directory))
        called.update(others)
    return [each for each in directories if prescan.workspace.real_path(each) not in called]


def _in_cycles(called: dict[str, set[str]]) -> list[str]:
    found = []
    for directory, family in called.items():
        if any(directory in called.get(other, ()) for other in family - {directory}):
            found.append(directory)
    return found


def _sorted(called: dict[str, set[str]]) -> list[str]:
    """By the number of callers, then by name.

    Each set holds indirect calls too, so a module always has more callers than its callers have.
    """
    callers = dict.fromkeys(called, 0)
    for family in called.values():
        for directory in family:
            if directory in callers:
                callers[directory] += 1
    return sorted(called, key=lambda directory: (callers[directory], directory.split("/")))
