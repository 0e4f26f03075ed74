"""Small helpers for the prose of messages."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return ", ".join(names)


def nearest(name: str, candidates: Iterable[str], most: int = 1, cutoff: float = 0.7) -> list[str]:
    from difflib import get_close_matches

    return get_close_matches(name, sorted(set(candidates)), most, cutoff)


def did_you_mean(name: str, candidates: Iterable[str], otherwise: str) -> str:
    found = nearest(name, candidates)
    return f"did you mean `{found[0]}`?" if found else otherwise
