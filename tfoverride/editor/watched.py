"""A view of the files that can tell whether all that was read through it is still the same."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from tfoverride.workspace.base import EntryKind, Unreadable, Workspace
from tfoverride.workspace.overlay import Unsaved

_Answer = TypeVar("_Answer")


class Watched(Unsaved):
    """The disk with an editor's text over it. It remembers each question, and the answer."""

    def __init__(self, disk: Workspace, texts: Mapping[str, str]) -> None:
        super().__init__(disk, texts)
        self.answers: dict[tuple[Any, ...], Hashable] = {}

    def entries(self, directory: str) -> dict[str, EntryKind]:
        return self._ask(Unsaved.entries, directory)

    def kind(self, path: str) -> EntryKind:
        return self._ask(Unsaved.kind, path)

    def contents(self, path: str, most: int) -> bytes:
        return self._ask(Unsaved.contents, path, most)

    def is_readable_directory(self, path: str) -> bool:
        return self._ask(Unsaved.is_readable_directory, path)

    def _ask(self, question: Callable[..., _Answer], *arguments: object) -> _Answer:
        self.answers[question, *arguments] = None
        answer = question(self, *arguments)
        self.answers[question, *arguments] = _digest(answer)
        return answer


def still_hold(answers: Mapping[tuple[Any, ...], Hashable], view: Unsaved) -> bool:
    """Whether `view` gives the answers that a `Watched` view once got."""
    for (question, *arguments), answer in answers.items():
        try:
            now = _digest(question(view, *arguments))
        except (OSError, ValueError, Unreadable):
            now = None
        if now != answer:
            return False
    return True


def _digest(answer: object) -> Hashable:
    return hash(frozenset(answer.items()) if isinstance(answer, dict) else answer)
