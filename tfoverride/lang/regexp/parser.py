"""Reads a pattern in the syntax of RE2, and compiles it."""

import re

from tfoverride import limits
from tfoverride.lang.regexp import InvalidPattern, UnsupportedPattern, characters, program
from tfoverride.lang.regexp.characters import CharacterSet
from tfoverride.lang.regexp.program import Anchor, Fragment, Program, Repeat

_LAST_CHARACTER = 0x10FFFF
_ANCHORS = {
    "A": Anchor.START_OF_TEXT,
    "z": Anchor.END_OF_TEXT,
    "b": Anchor.WORD_BOUNDARY,
    "B": Anchor.NO_WORD_BOUNDARY,
}
_CONTROL_CHARACTERS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_OPERATORS = {"*": (0, None), "+": (1, None), "?": (0, 1)}

# A brace that starts no such count is a plain character.
_REPEAT = re.compile(
    r"(?:(?P<operator>[*+?])|\{(?P<least>0|[1-9][0-9]*)(?P<comma>,(?P<most>0|[1-9][0-9]*)?)?\})"
    r"(?P<lazy>\?)?"
)
_FLAGS = re.compile(r"\(\?(?P<on>[imsU]*)(?:-(?P<off>[imsU]+))?(?P<end>[:)])")
_NAMED_GROUP = re.compile(r"\(\?P?<([A-Za-z0-9_]+)>")
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)", re.DOTALL)
_ANCHOR = re.compile(r"\\([AzbB])")
_PERL_CLASS = re.compile(r"\\([dswDSW])")
_POSIX_CLASS = re.compile(r"\[:(\^?)(.*?):\]", re.DOTALL)
_UNICODE_CLASS = re.compile(r"\\([pP])(?:\{(\^?)([^}]*)\}|([^{]))")
# A lone digit from 1 on would be a back-reference.
_OCTAL = re.compile(r"\\(0[0-7]{0,2}|[1-7][0-7]{1,2})")
_HEXADECIMAL = re.compile(r"\\x(?:([0-9A-Fa-f]{2})|\{([0-9A-Fa-f]+)\})")
_RANGE_DASH = re.compile(r"-(?=[^\]])")


def compile_pattern(pattern: str) -> Program:
    """Raises `InvalidPattern` or `UnsupportedPattern`."""
    reader = _PatternReader(pattern)
    whole = reader.alternatives(depth=0)
    if reader.peek():
        raise InvalidPattern
    return program.finish(whole, reader.group_names)


class _PatternReader:
    """A recursive-descent parser of RE2's syntax that gives fragments of a program."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.offset = 0
        self.flags: frozenset[str] = frozenset()
        self.group_names: list[str] = []

    def peek(self) -> str:
        return self.pattern[self.offset : self.offset + 1]

    def _next(self) -> str:
        character = self.peek()
        if not character:
            raise InvalidPattern
        self.offset += 1
        return character

    def _skip(self, character: str) -> bool:
        if self.peek() != character:
            return False
        self.offset += 1
        return True

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        found = token.match(self.pattern, self.offset)
        if found:
            self.offset = found.end()
        return found

    def alternatives(self, depth: int) -> Fragment:
        """sequence ("|" sequence)*"""
        if depth > limits.NESTING:
            raise UnsupportedPattern("the regular expression is too large")
        branches = [self._sequence(depth)]
        while self._skip("|"):
            branches.append(self._sequence(depth))
        return program.choice(branches)

    def _sequence(self, depth: int) -> Fragment:
        """(atom repeat?)*"""
        parts: list[Fragment] = []
        follows_repeat = False
        while self.peek() not in ("", "|", ")"):
            repeat = self._repeat()
            if repeat is None:
                parts += self._atoms(depth)
            elif parts and not follows_repeat:
                parts[-1] = program.repeated(parts[-1], repeat)
            else:
                raise InvalidPattern
            follows_repeat = repeat is not None
        return program.sequence(parts)

    def _repeat(self) -> Repeat | None:
        found = self._take(_REPEAT)
        if found is None:
            return None
        if found["operator"]:
            least, most = _OPERATORS[found["operator"]]
        else:
            least, most = _counts(found)
        # The flag `U` swaps the meanings of `*` and `*?`.
        is_lazy = bool(found["lazy"]) != ("U" in self.flags)
        return Repeat(least, most, is_lazy)

    def _atoms(self, depth: int) -> list[Fragment]:
        """One atom, except that `(?i)` gives none and `\\Q...\\E` one for each character."""
        if self.peek() == "(":
            return self._group(depth)
        if quoted := self._take(_QUOTED):
            return [self._literal(character) for character in quoted[1]]
        return [self._atom()]

    def _atom(self) -> Fragment:
        by_line = "m" in self.flags
        if self._skip("["):
            return program.one_of(self._bracketed_set())
        if self._skip("."):
            return program.one_of(characters.anything if "s" in self.flags else "\n".__ne__)
        if self._skip("^"):
            return program.at(Anchor.START_OF_LINE if by_line else Anchor.START_OF_TEXT)
        if self._skip("$"):
            return program.at(Anchor.END_OF_LINE if by_line else Anchor.END_OF_TEXT)
        if found := self._take(_ANCHOR):
            return program.at(_ANCHORS[found[1]])
        if named := self._escaped_set():
            return program.one_of(characters.remembered(named))
        return self._literal(self._character())

    def _group(self, depth: int) -> list[Fragment]:
        outer_flags = self.flags
        number = None
        if found := self._take(_FLAGS):
            self.flags = self.flags.union(found["on"]).difference(found["off"] or "")
            if found["end"] == ")":
                return []
        else:
            # Any other `(?` fails below, as a repeat of nothing.
            named = self._take(_NAMED_GROUP)
            if not named:
                self._skip("(")
            self.group_names.append(named[1] if named else "")
            number = len(self.group_names)
        inner = self.alternatives(depth + 1)
        if not self._skip(")"):
            raise InvalidPattern
        self.flags = outer_flags
        return [inner if number is None else program.capture(inner, number)]

    def _literal(self, character: str) -> Fragment:
        if "i" in self.flags:
            return program.one_of(characters.remembered(self._set(character.__eq__)))
        return program.one_of(character.__eq__)

    def _set(self, members: CharacterSet, negated: bool = False) -> CharacterSet:
        """The other cases are added first, so that `(?i)[^a]` has neither `a` nor `A`."""
        if "i" in self.flags:
            members = characters.in_any_case(members)
        return characters.complement(members) if negated else members

    def _character(self) -> str:
        """One character, which may be written as an escape."""
        if found := self._take(_OCTAL):
            return chr(int(found[1], 8))
        if found := self._take(_HEXADECIMAL):
            code = int(found[1] or found[2], 16)
            if code > _LAST_CHARACTER:
                raise InvalidPattern
            return chr(code)
        if not self._skip("\\"):
            return self._next()
        character = self._next()
        if character in _CONTROL_CHARACTERS:
            return _CONTROL_CHARACTERS[character]
        if character.isalnum() or not character.isascii():
            raise InvalidPattern
        return character

    def _escaped_set(self) -> CharacterSet | None:
        """A set such as `\\d` or `\\p{Greek}`, if one comes next."""
        if found := self._take(_PERL_CLASS):
            members = characters.in_ranges(characters.PERL_CLASSES[found[1].lower()])
            return self._set(members, negated=found[1].isupper())
        if found := self._take(_UNICODE_CLASS):
            letter, caret, long_name, short_name = found.groups("")
            members = characters.unicode_class(long_name or short_name)
            return self._set(members, negated=(letter == "P") != bool(caret))
        return None

    def _bracketed_set(self) -> CharacterSet:
        """ "^"? member+ "]", from after the opening bracket. The first member may be a `]`."""
        negated = self._skip("^")
        members = [self._member()]
        while not self._skip("]"):
            members.append(self._member())
        return characters.remembered(self._set(characters.union(members), negated))

    def _member(self) -> CharacterSet:
        if found := self._take(_POSIX_CLASS):
            if found[2] not in characters.POSIX_CLASSES:
                raise InvalidPattern
            members = characters.in_ranges(characters.POSIX_CLASSES[found[2]])
            return self._set(members, negated=bool(found[1]))
        if named := self._escaped_set():
            return named
        first = self._character()
        if not self._take(_RANGE_DASH):
            return first.__eq__
        last = self._character()
        if last < first:
            raise InvalidPattern
        return characters.in_ranges(first + last)


def _counts(found: re.Match[str]) -> tuple[int, int | None]:
    """The fewest and most rounds of `{n}`, `{n,}` or `{n,m}`."""
    least = _count(found["least"])
    if not found["comma"]:
        return least, least
    if not found["most"]:
        return least, None
    most = _count(found["most"])
    if most < least:
        raise InvalidPattern
    return least, most


def _count(digits: str) -> int:
    # `int` refuses a very long number, and five digits are already too many.
    count = int(digits[:5])
    if count > program.MOST_REPEATS:
        raise InvalidPattern
    return count
