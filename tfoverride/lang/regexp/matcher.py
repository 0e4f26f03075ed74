"""Runs a program over a text, following every way to match at once (Pike's method).

At each position an instruction is reached at most once, by the most preferred way to it. So a
search takes no longer than the length of the text times that of the program.
"""

from collections.abc import Iterator
from typing import TypeAlias, assert_never

from tfoverride.lang.regexp.characters import is_word_character
from tfoverride.lang.regexp.program import Anchor, Consume, Jump, Program, Save
from tfoverride.records import Record
from tfoverride.values.budget import Budget

_INSTRUCTIONS_PER_STEP = 4
_SKIPPED_CHARACTERS_PER_STEP = 32

# The positions that were saved, newest first: a slot, its position, and those before it.
_Saved: TypeAlias = "tuple[int, int, _Saved] | None"
# One way to match: the address of its next instruction, and what it has saved.
_Thread: TypeAlias = tuple[int, _Saved]


class Match(Record):
    """One match. `groups` has its whole text first, and `None` for a group that took no part."""

    start: int
    end: int
    groups: tuple[str | None, ...]


def matches(program: Program, text: str, budget: Budget) -> Iterator[Match]:
    """Each match, from left to right. An empty one right after another does not count."""
    position = 0
    previous_end = -1
    while position <= len(text):
        saved = _search(program, text, position, budget)
        if saved is None:
            return
        budget.spend(2 + len(program.group_names))
        found = _match(program, text, saved)
        is_empty = found.start == found.end
        if not (is_empty and found.start == previous_end):
            yield found
        previous_end = found.end
        position = found.end + 1 if is_empty else found.end


def _search(program: Program, text: str, position: int, budget: Budget) -> _Saved:
    """What the preferred one of the leftmost matches has saved."""
    instructions = program.instructions
    matched = len(instructions)
    best: _Saved = None
    threads: list[_Thread] = []
    while position <= len(text) and (threads or best is None):
        if best is None:
            if not threads:
                position = _next_start(program, text, position, budget)
            threads.append((0, None))
        character = text[position : position + 1]
        # A stack, so the most preferred thread goes last.
        pending = threads[::-1]
        threads = []
        reached = set()
        while pending:
            address, saved = pending.pop()
            if address in reached:
                continue
            reached.add(address)
            if address == matched:
                # Only the threads that were preferred to this one can still do better.
                best = saved
                break
            instruction = instructions[address]
            if isinstance(instruction, Consume):
                if character and instruction.accepts(character):
                    threads.append((address + 1, saved))
            elif isinstance(instruction, Jump):
                for distance in reversed(instruction.distances):
                    pending.append((address + distance, saved))
            elif isinstance(instruction, Save):
                pending.append((address + 1, (instruction.slot, position, saved)))
            elif _is_at(instruction, text, position):
                pending.append((address + 1, saved))
        budget.spend(1 + len(reached) // _INSTRUCTIONS_PER_STEP)
        position += 1
    return best


def _next_start(program: Program, text: str, position: int, budget: Budget) -> int:
    """The first place from `position` on where a match could start."""
    if position == 0:
        return 0
    start = position
    may_start_with = program.may_start_with
    while start < len(text) and not may_start_with(text[start]):
        start += 1
    budget.spend((start - position) // _SKIPPED_CHARACTERS_PER_STEP)
    return start


def _is_at(anchor: Anchor, text: str, position: int) -> bool:
    before = text[position - 1] if position else ""
    after = text[position : position + 1]
    match anchor:
        case Anchor.START_OF_TEXT:
            return not before
        case Anchor.END_OF_TEXT:
            return not after
        case Anchor.START_OF_LINE:
            return before in ("", "\n")
        case Anchor.END_OF_LINE:
            return after in ("", "\n")
        case Anchor.WORD_BOUNDARY:
            return is_word_character(before) != is_word_character(after)
        case Anchor.NO_WORD_BOUNDARY:
            return is_word_character(before) == is_word_character(after)
        case _:
            assert_never(anchor)


def _match(program: Program, text: str, saved: _Saved) -> Match:
    positions: dict[int, int] = {}
    while saved:
        slot, position, saved = saved
        # A group in a loop keeps what it matched last.
        positions.setdefault(slot, position)
    groups: list[str | None] = []
    for number in range(len(program.group_names) + 1):
        start = positions.get(2 * number)
        groups.append(None if start is None else text[start : positions[2 * number + 1]])
    return Match(positions[0], positions[1], tuple(groups))
