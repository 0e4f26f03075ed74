"""Versions and version constraints, as the engines read them."""

import operator
import re
from collections.abc import Iterable

from tfoverride.records import Record

# The `-` before a pre-release may be left out, as in `1.2beta`.
_CONDITION = (
    r"\s*(?P<operator>=|!=|>=?|<=?|~>)?\s*v?(?P<numbers>(?>[0-9]{1,19}(?:\.[0-9]{1,19})*))"
    r"(?P<prerelease>[A-Za-z~-][0-9A-Za-z~.-]*)?(?:\+[0-9A-Za-z~.-]+)?\s*"
)
# A provider's is read more strictly: no `v`, at most three numbers and one space.
_PROVIDER_CONDITION = (
    r"(?:(?:=|!=|>=?|<=?|~>) ?)?[0-9]+(?:\.[0-9]+){0,2}(?:-[0-9A-Za-z.-]*)?(?:\+[0-9A-Za-z.-]+)?"
)
_ORDERINGS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class _Condition(Record):
    """One part of a constraint, such as `>= 1.2`. A bare version has the operator `=`."""

    operator: str
    numbers: tuple[int, ...]
    prerelease: str

    @property
    def release(self) -> tuple[int, ...]:
        """Major, minor and patch. A number that is left out is zero."""
        return (*self.numbers, 0, 0)[:3]


def is_constraint(text: str) -> bool:
    return all(_parse(part) for part in text.split(","))


def is_provider_constraint(text: str) -> bool:
    return all(re.fullmatch(_PROVIDER_CONDITION, part.strip()) for part in text.split(","))


def allows(constraint: str, version: str) -> bool:
    """Whether `version` meets every condition of `constraint`. False if either is malformed."""
    found = _parse(version)
    if found is None:
        return False
    conditions = map(_parse, constraint.split(","))
    return all(wanted is not None and _meets(found, wanted) for wanted in conditions)


def allows_major(constraint: str, major: int) -> bool:
    """Whether some release with this major version meets `constraint`."""
    # The lowest release that meets it is the first of all, one that it names, or the next.
    candidates = [f"{major}.0.0"]
    for condition in map(_parse, constraint.split(",")):
        if condition and condition.release[0] == major:
            _, minor, patch = condition.release
            candidates += [f"{major}.{minor}.{patch}", f"{major}.{minor}.{patch + 1}"]
    return any(allows(constraint, candidate) for candidate in candidates)


def can_be_met(constraints: Iterable[str]) -> bool:
    """Whether some version could meet them all. A malformed one or a pre-release leaves it open."""
    conditions = []
    for part in ",".join([">= 0", *constraints]).split(","):
        condition = _parse(part)
        if condition is None or condition.prerelease:
            return True
        conditions.append(condition)
    # If any release meets them, then so does the lowest that no lower bound and no `!=` rules out.
    major, minor, patch = max(map(_lowest_release, conditions))
    excluded = {each.release for each in conditions if each.operator == "!="}
    while (major, minor, patch) in excluded:
        patch += 1
    lowest = _Condition("=", (major, minor, patch), "")
    return all(_meets(lowest, condition) for condition in conditions)


def _lowest_release(condition: _Condition) -> tuple[int, ...]:
    major, minor, patch = condition.release
    if condition.operator == ">":
        return major, minor, patch + 1
    if condition.operator in ("=", ">=", "~>"):
        return major, minor, patch
    return 0, 0, 0


def _parse(text: str) -> _Condition | None:
    found = re.fullmatch(_CONDITION, text)
    if found is None:
        return None
    numbers = tuple(map(int, found["numbers"].split(".")))
    prerelease = (found["prerelease"] or "").removeprefix("-")
    return _Condition(found["operator"] or "=", numbers, prerelease)


def _meets(version: _Condition, wanted: _Condition) -> bool:
    is_same = version.release == wanted.release and version.prerelease == wanted.prerelease
    if wanted.operator == "=":
        return is_same
    if wanted.operator == "!=":
        return not is_same
    # A pre-release is chosen only by its exact name.
    if version.prerelease:
        return False
    if wanted.operator == "~>":
        # Only the last number that is written may grow, and never the major version.
        fixed = max(1, len(wanted.numbers) - 1)
        has_same_start = version.release[:fixed] == wanted.release[:fixed]
        return has_same_start and version.release >= wanted.release
    return bool(_ORDERINGS[wanted.operator](version.release, wanted.release))
