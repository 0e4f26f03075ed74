"""Small helpers for the prose of messages."""

from collections.abc import Iterable

from tfoverride.suggestions import nearest, shortlist


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    # "and 1 more" would take as much room as the name that it hides.
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return ", ".join(names)


def did_you_mean(name: str, candidates: Iterable[str], otherwise: str) -> str:
    """A help line."""
    found = nearest(name, shortlist(name, sorted(candidates)))
    return f"did you mean `{found[0]}`?" if found else otherwise
