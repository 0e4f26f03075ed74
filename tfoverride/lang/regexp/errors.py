"""Why a pattern cannot be used. No message holds a part of the pattern, which may be a secret."""


class InvalidPattern(Exception):
    """A pattern that the engines refuse."""


class UnsupportedPattern(Exception):
    """A pattern that the engines may accept, but whose exact result we cannot give."""
