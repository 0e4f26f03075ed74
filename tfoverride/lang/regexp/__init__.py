"""The engines' regular expressions: the syntax of RE2, matched in linear time.

RE2's Python package lacks wheels for common platforms. A backtracking library such as `regex`
gives other groups for `(|a)*`, and takes exponential time on patterns that modules use, such as
`^([a-z]*-?)*$`. So `parser` compiles a pattern to a `program`, which `matcher` runs.

No message holds a part of the pattern, which may be a secret.
"""


class InvalidPattern(Exception):
    """A pattern that the engines refuse."""


class UnsupportedPattern(Exception):
    """A pattern that the engines may accept, but whose exact result we cannot give."""
