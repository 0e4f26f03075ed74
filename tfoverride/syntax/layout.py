"""How brackets and `=` signs are laid out, as `terraform fmt` would leave them.

`margin` is the indent of the line on which a text starts, and the text does not include it. The
texts of the elements must have been written for the margin one `INDENT` further in.
"""

from collections.abc import Sequence

INDENT = "  "
_LINE_WIDTH = 80


def tuple_text(elements: Sequence[str], margin: str, newline: str = "\n") -> str:
    """On one line if that fits, and otherwise one element to a line."""
    line = f"[{', '.join(elements)}]"
    if "\n" not in line and len(line) <= _LINE_WIDTH:
        return line
    lines = "".join(f"{margin}{INDENT}{element},{newline}" for element in elements)
    return f"[{newline}{lines}{margin}]"


def object_text(
    keys: Sequence[str], values: Sequence[str], margin: str, newline: str = "\n"
) -> str:
    if not keys:
        return "{}"
    widths = aligned(keys, ["\n" not in value for value in values])
    lines = "".join(
        f"{margin}{INDENT}{key.ljust(width)} = {value}{newline}"
        for key, width, value in zip(keys, widths, values, strict=True)
    )
    return f"{{{newline}{lines}{margin}}}"


def aligned(keys: Sequence[str], is_single_line: Sequence[bool]) -> list[int]:
    """The width of each key, so that the `=` signs of adjacent one-line values line up."""
    widths: list[int] = []
    run: list[int] = []
    for key, is_single in zip(keys, is_single_line, strict=True):
        if is_single:
            run.append(len(key))
        else:
            widths += [max(run, default=0)] * len(run)
            widths.append(len(key))
            run = []
    return widths + [max(run, default=0)] * len(run)
