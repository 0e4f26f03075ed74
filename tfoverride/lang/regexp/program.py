"""A compiled pattern, and the fragments that it is put together from (Thompson's construction)."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import TypeAlias

from tfoverride.lang.regexp import InvalidPattern, UnsupportedPattern
from tfoverride.lang.regexp.characters import CharacterSet, anything, remembered, union
from tfoverride.records import Record, replace

MOST_REPEATS = 1000
_MOST_INSTRUCTIONS = 50_000


class Anchor(Enum):
    """A kind of place between two characters."""

    START_OF_TEXT = auto()
    END_OF_TEXT = auto()
    START_OF_LINE = auto()
    END_OF_LINE = auto()
    WORD_BOUNDARY = auto()
    NO_WORD_BOUNDARY = auto()


class Consume(Record):
    """Take one character of a set."""

    accepts: CharacterSet


class Jump(Record):
    """Go on at each of these distances from here. An earlier one is preferred."""

    distances: tuple[int, ...]


class Save(Record):
    """Note the position: group `n` starts in slot `2n` and ends in slot `2n + 1`."""

    slot: int


# An `Anchor` goes on only at such a place. To pass the last instruction is to have matched.
Instruction: TypeAlias = Consume | Jump | Save | Anchor


class Fragment(Record):
    """The instructions for part of a pattern. Jumps are relative, so it can stand anywhere."""

    instructions: list[Instruction]
    can_be_empty: bool
    # The product of the counts of nested repeats, which the engines limit.
    repeats: int = 1


class Repeat(Record):
    """A repeat operator, such as `*` or `{2,3}?`. `most` is `None` for no limit."""

    least: int
    most: int | None
    is_lazy: bool


class Program(Record):
    """A whole compiled pattern."""

    instructions: list[Instruction]
    # The name of each group from the first on, or "" where it has none.
    group_names: tuple[str, ...]
    # Whether a match could start at a character, which lets a search pass over the others.
    may_start_with: CharacterSet


def one_of(members: CharacterSet) -> Fragment:
    return Fragment([Consume(members)], can_be_empty=False)


def at(anchor: Anchor) -> Fragment:
    return Fragment([anchor], can_be_empty=True)


def _check_size(instructions: int) -> None:
    if instructions > _MOST_INSTRUCTIONS:
        raise UnsupportedPattern("the regular expression is too large")


def _repeats(parts: Sequence[Fragment]) -> int:
    return max((part.repeats for part in parts), default=1)


def sequence(parts: Sequence[Fragment]) -> Fragment:
    _check_size(sum(len(part.instructions) for part in parts))
    instructions = [instruction for part in parts for instruction in part.instructions]
    return Fragment(instructions, all(part.can_be_empty for part in parts), _repeats(parts))


def choice(branches: Sequence[Fragment]) -> Fragment:
    """A jump to every branch, and after each branch a jump to the end."""
    if len(branches) == 1:
        return branches[0]
    length = sum(len(branch.instructions) + 1 for branch in branches)
    _check_size(length)
    starts = []
    body: list[Instruction] = []
    for branch in branches:
        starts.append(len(body) + 1)
        body += branch.instructions
        body.append(Jump((length - len(body),)))
    can_be_empty = any(branch.can_be_empty for branch in branches)
    return Fragment([Jump(tuple(starts)), *body], can_be_empty, _repeats(branches))


def capture(inner: Fragment, number: int) -> Fragment:
    instructions = [Save(2 * number), *inner.instructions, Save(2 * number + 1)]
    return replace(inner, instructions=instructions)


def repeated(body: Fragment, repeat: Repeat) -> Fragment:
    """The body is written out once for each counted round."""
    copies = max(repeat.least, repeat.most or 0, 1)
    repeats = 1 if repeat.most == 0 else copies * body.repeats
    if repeats > MOST_REPEATS:
        raise InvalidPattern
    once = body.instructions
    _check_size(copies * (len(once) + 1))

    def fork(to_another_round: int, to_the_end: int) -> Jump:
        if repeat.is_lazy:
            return Jump((to_the_end, to_another_round))
        return Jump((to_another_round, to_the_end))

    if repeat.most is not None:
        instructions = once * repeat.least
        for rounds_left in range(repeat.most - repeat.least, 0, -1):
            instructions += [fork(1, rounds_left * (len(once) + 1)), *once]
    elif repeat.least > 0:
        instructions = [*once * repeat.least, fork(-len(once), 1)]
    elif body.can_be_empty:
        # As `(x+)?`, so that the first round may match nothing, as it may in the engines.
        instructions = [fork(1, len(once) + 2), *once, fork(-len(once), 1)]
    else:
        instructions = [fork(1, len(once) + 2), *once, Jump((-len(once) - 1,))]
    return Fragment(instructions, body.can_be_empty or repeat.least == 0, repeats)


def finish(whole: Fragment, group_names: Sequence[str]) -> Program:
    """Group 0 is the whole match."""
    instructions = capture(whole, 0).instructions
    return Program(instructions, tuple(group_names), _first_characters(instructions))


def _first_characters(instructions: list[Instruction]) -> CharacterSet:
    """What a match can start with, anywhere but at the start or the end of the text."""
    sets = []
    pending = [0]
    seen = set()
    while pending:
        address = pending.pop()
        if address == len(instructions):
            return anything
        if address in seen:
            continue
        seen.add(address)
        instruction = instructions[address]
        if isinstance(instruction, Consume):
            sets.append(instruction.accepts)
        elif isinstance(instruction, Jump):
            pending += [address + distance for distance in instruction.distances]
        elif instruction not in (Anchor.START_OF_TEXT, Anchor.END_OF_TEXT):
            pending.append(address + 1)
    return remembered(union(sets))
