"""The changed words of a line and of the line that takes its place."""

import re
from itertools import groupby

from tfoverride.alignment import equal_items
from tfoverride.render.text.canvas import EMPHASIS, NEW, OLD, Line

_TOKEN = re.compile(r"\w+|\s+|.")


def emphasised(old: str, new: str) -> tuple[Line, Line]:
    """Both lines in pieces. With no word in common, nothing is stressed, as all of it would be."""
    old_tokens = _TOKEN.findall(old)
    new_tokens = _TOKEN.findall(new)
    pairs = equal_items(old_tokens, new_tokens)
    if not any(old_tokens[old_at][0].isalnum() for old_at, _ in pairs):
        return [(old, OLD)], [(new, NEW)]
    return (
        _pieces(old_tokens, {old_at for old_at, _ in pairs}, OLD),
        _pieces(new_tokens, {new_at for _, new_at in pairs}, NEW),
    )


def _pieces(tokens: list[str], kept: set[int], style: str) -> Line:
    def style_at(position: int) -> str:
        # Padding that only lines up the `=` signs is no change.
        if position in kept or tokens[position].isspace():
            return style
        return f"{EMPHASIS} {style}"

    runs = groupby(range(len(tokens)), key=style_at)
    return [("".join(tokens[at] for at in run), run_style) for run_style, run in runs]
