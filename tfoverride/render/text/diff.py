"""The lines of one setting, before and after."""

from collections.abc import Iterator, Sequence

from tfoverride.render.text.canvas import CHANGED, DIM, NEW, OLD, PLAIN, Canvas, cells
from tfoverride.report.model import Layer, Snippet
from tfoverride.wording import count

_STYLES = {"-": OLD, "+": NEW, "~": CHANGED, "?": CHANGED, "!": OLD, " ": PLAIN, "=": DIM}
_CONTEXT = 2
# difflib is quadratic, so a longer stretch of changes is shown as all old lines, then all new.
_MOST_LINES_TO_ALIGN = 500


def lines_of(snippet: Snippet, width: int) -> list[str]:
    """`width` is that of the longest name whose `=` lines up with this one's."""
    if snippet.name is None:
        return list(snippet.lines)
    padding = " " * (width - cells(snippet.name)) if len(snippet.lines) == 1 else ""
    return [f"{snippet.name}{padding} = {snippet.lines[0]}", *snippet.lines[1:]]


def draw_layer(canvas: Canvas, mark: str, layer: Layer, indent: str, width: int) -> None:
    lines = [line for snippet in layer.snippets for line in lines_of(snippet, width)]
    shown = " " if mark == "=" else mark
    for line in lines:
        canvas.add((f"{shown} {indent}{line}".rstrip(), _STYLES[mark]))
    draw_value(canvas, shown, layer, indent)


def draw_value(canvas: Canvas, mark: str, layer: Layer, indent: str) -> None:
    if layer.value is None:
        return
    hint = f"  # {layer.value}"
    if sum(cells(text) for text, _ in canvas.lines[-1]) + cells(hint) <= canvas.width:
        canvas.add(*canvas.lines.pop(), (hint, DIM))
    else:
        canvas.add((f"{mark} {indent}{hint}", DIM))


def draw_replacement(
    canvas: Canvas, old: Layer, new: Layer, indent: str, width: int, full: bool
) -> None:
    """Two values that open alike are compared by line. Nested blocks are never paired."""
    before, after = (lines_of(layer.snippets[0], width) for layer in (old, new))
    are_arguments = all(len(la.snippets) == 1 and la.snippets[0].name for la in (old, new))
    if not are_arguments or min(len(before), len(after)) < 2 or _key(before[0]) != _key(after[0]):
        draw_layer(canvas, "-", old, indent, width)
        draw_layer(canvas, "+", new, indent, width)
        return
    canvas.add((f"~ {indent}{after[0]}", CHANGED))
    for mark, lines in _runs(before[1:], after[1:]):
        if mark == " " and not full and len(lines) > 2 * _CONTEXT + 2:
            folded = f"  ... {count(len(lines) - 2 * _CONTEXT, 'unchanged line')}"
            lines = [*lines[:_CONTEXT], folded, *lines[-_CONTEXT:]]
        for line in lines:
            canvas.add((f"{mark} {indent}{line}".rstrip(), _STYLES[mark]))
    if old.value != new.value:
        for mark, layer in (("-", old), ("+", new)):
            if layer.value:
                canvas.add((f"{mark} {indent}  # {layer.value}", DIM))


def _key(line: str) -> str:
    """A line without its indent, its alignment and its trailing comma."""
    name, equals, value = line.partition("=")
    return f"{name.strip()}{equals}{value.strip()}".removesuffix(",")


def _runs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    # Spaces count in a heredoc.
    is_heredoc = not old[-1].strip().endswith(("}", "]", ")"))
    left, right = ([line if is_heredoc else _key(line) for line in side] for side in (old, new))
    shortest = min(len(left), len(right))
    head = next((i for i in range(shortest) if left[i] != right[i]), shortest)
    tail = next(
        (i for i in range(shortest - head) if left[-1 - i] != right[-1 - i]), shortest - head
    )
    left, right = left[head : len(left) - tail], right[head : len(right) - tail]
    yield " ", new[:head]
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(left), 0, len(right))]
    if max(len(left), len(right)) <= _MOST_LINES_TO_ALIGN and not set(left).isdisjoint(right):
        from difflib import SequenceMatcher

        steps = SequenceMatcher(None, left, right).get_opcodes()
    for tag, old_start, old_end, new_start, new_end in steps:
        if tag != "equal":
            yield "-", old[head + old_start : head + old_end]
        yield " " if tag == "equal" else "+", new[head + new_start : head + new_end]
    yield " ", new[len(new) - tail :]
