"""The sizes past which tfoverride refuses input. `docs/commands.md` lists them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

FILE_BYTES = 4 * 1024 * 1024
NESTING = 500
EXPRESSION_DEPTH = 2_000
EXPRESSION_PARTS = 200_000
MODULE_DEPTH = 50
INSTANCES = 20_000
STRING_LENGTH = 10_000_000
COLLECTION_SIZE = 1_000_000
NUMBER_DIGITS = 4_000
EVALUATION_STEPS = 2_000_000
STACK_FRAMES = 20_000


@contextmanager
def deep_stack() -> Iterator[None]:
    """Make room for the recursion that `NESTING` levels and long reference chains need."""
    previous = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous, STACK_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(previous)
