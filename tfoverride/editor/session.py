"""The files that an editor has open, and the roots that read them."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from tfoverride.checks.run import diagnose
from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.diagnostics import Diagnostic
from tfoverride.editor.answers import Hint, hints
from tfoverride.errors import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.module import discover
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options
from tfoverride.records import Record, replace
from tfoverride.roots import select
from tfoverride.roots.changes import ChangedFiles, Reach
from tfoverride.roots.prescan import Prescan
from tfoverride.schedule import Roots
from tfoverride.source import Source, Span
from tfoverride.syntax.parser import parse_file
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace
from tfoverride.workspace.disk import Disk
from tfoverride.workspace.overlay import Unsaved
from tfoverride.workspace.paths import shown_path

_Result = TypeVar("_Result")
# A request waits for so many roots. The others that share its file follow in the background.
_MOST_ROOTS_AT_ONCE = 8
_Answer = TypeVar("_Answer")


class Document(Record):
    """An open file. While it has syntax errors, `text` is the last that had none."""

    text: str
    syntax_errors: tuple[Diagnostic, ...] = ()


class _Readers(Record):
    """The roots that have a file among their own, the nearest first, and those that call one."""

    holders: list[str]
    callers: list[str]


class _Judged(Record):
    """What is kept of the analysis of one root. `answers` tell when it is out of date."""

    answers: Mapping[tuple[Any, ...], Hashable]
    is_involved: bool
    diagnostics: list[Diagnostic]
    hints: list[Hint] | None


class Session:
    """Keeps the findings and hints of the open files up to date. Files go by their locations.

    `complain` is told of each failure, which then leaves one root without results.
    """

    def __init__(self, folder: str | None, complain: Callable[[Exception], None]) -> None:
        self.documents: dict[str, Document] = {}
        self.has_new_hints = False
        self._folder = folder
        self._complain = complain
        self._parsed = ParsedFiles()
        self._judged: dict[str, _Judged] = {}
        self.disk = Disk()
        self.look_again()

    def look_again(self) -> None:
        """Forget the links, what git has said, and which module calls which."""
        self.disk.close()
        self.disk = Disk()
        self._prescan = Prescan(self.disk)
        self._readers: dict[str, _Readers] = {}

    def edit(self, path: str, text: str) -> None:
        self._parsed.forget_unused()
        errors = self._syntax_errors(path, text)
        if errors and path in self.documents:
            self.documents[path] = replace(self.documents[path], syntax_errors=errors)
        else:
            self.documents[path] = Document(text)

    def _syntax_errors(self, path: str, text: str) -> tuple[Diagnostic, ...]:
        view = Unsaved(self.disk, {path: text})
        directory, name = os.path.split(path)
        if not discover.split_name(name):
            is_native = name.endswith((".tfvars", ".hcl"))
            return tuple(parse_file(Source(shown_path(path), text)).errors) if is_native else ()
        # The pipeline asks for the same, and so need not parse the file again.
        entry = discover.FileEntry(name, shown_path(path), discover.is_override(name))
        engine = discover.choose_engine(view, directory, None)
        return self._parsed.load(view, entry, engine).read_errors

    def shows(self, path: str, span: Span) -> bool:
        """Whether an open file has this span. A file shows what is said of each link to it."""
        written = span.as_written.source.path
        return path in (self.disk.location(written), self.disk.real_path(written))

    def refresh(self) -> Iterator[str]:
        """Analyse each root that is out of date, those with open files first, and name it."""
        readers = [self._readers_of(path) for path in self.documents]
        holders = dict.fromkeys(root for each in readers for root in each.holders)
        roots = holders | dict.fromkeys(root for each in readers for root in each.callers)
        for root in self._judged.keys() - roots.keys():
            del self._judged[root]
        for root in roots:
            if not self._is_current(root, root in holders):
                self._judge(root, root in holders)
                yield root

    def diagnostics(self) -> Iterator[Diagnostic]:
        """A file with a syntax error gets only that, since its other findings have moved."""
        broken = [path for path, document in self.documents.items() if document.syntax_errors]
        for judged in self._judged.values():
            for found in judged.diagnostics:
                if not any(self.shows(path, found.at.span) for path in broken):
                    yield found
        for path in broken:
            holders = (self._judged.get(root) for root in self._readers_of(path).holders)
            if any(judged and judged.is_involved for judged in holders):
                yield from self.documents[path].syntax_errors

    def refresh_holders(self, path: str) -> list[str]:
        """Analyse the nearest roots that hold a file. Returns all that are then up to date."""
        current = []
        for position, root in enumerate(self._holders(path)):
            if not self._is_current(root, with_hints=True):
                if position >= _MOST_ROOTS_AT_ONCE:
                    continue
                self._judge(root, with_hints=True)
            current.append(root)
        return current

    def hints(self, path: str) -> list[Hint]:
        roots = self.refresh_holders(path)
        found = (hint for root in roots for hint in self._judged[root].hints or ())
        return [hint for hint in found if self.shows(path, hint.at)]

    def ask(self, path: str, work: Callable[[Analysis], _Result], text: str = "") -> list[_Result]:
        """Work on each root that holds an open file, or that would if the file had this text."""
        view = Unsaved(self.disk, self._texts | ({path: text} if text else {}))
        roots = self._holders(path)[:_MOST_ROOTS_AT_ONCE]
        return [result for root in roots for result in self._run(view, root, work, True)]

    def _holders(self, path: str) -> list[str]:
        """None for a file whose positions are not those that the pipeline sees."""
        is_usable = path in self.documents and not self.documents[path].syntax_errors
        return self._readers_of(path).holders if is_usable else []

    @property
    def _texts(self) -> dict[str, str]:
        return {path: document.text for path, document in self.documents.items()}

    def _is_current(self, root: str, with_hints: bool) -> bool:
        judged = self._judged.get(root)
        if judged is None or (with_hints and judged.hints is None):
            return False
        return still_hold(judged.answers, Unsaved(self.disk, self._texts))

    def _judge(self, root: str, with_hints: bool) -> None:
        def work(analysis: Analysis) -> tuple[list[Diagnostic], list[Hint]]:
            return diagnose(analysis, notes=False), list(hints(analysis)) if with_hints else []

        view = Watched(self.disk, self._texts)
        try:
            results = self._run(view, root, work, with_hints)
        except Exception as problem:
            self._complain(problem)
            results = []
        found = [each for diagnostics, _ in results for each in diagnostics]
        all_hints = [each for _, some in results for each in some] if with_hints else None
        self.has_new_hints |= with_hints
        self._judged[root] = _Judged(view.answers, bool(results), found, all_hints)

    def _run(
        self, view: Unsaved, root: str, work: Callable[[Analysis], _Result], with_effects: bool
    ) -> list[_Result]:
        """One result for each environment, or none if no override touches the root."""
        if not Prescan(view).is_involved(root):
            return []
        roots = Roots(view, Options(effects=with_effects), root, parsed=self._parsed)
        return roots.each([shown_path(root)], partial(_on_analysis, work))

    def _readers_of(self, path: str) -> _Readers:
        if path not in self._readers:
            own = os.path.dirname(path)
            readers = self._readers[path] = _Readers([own], [])
            changed = ChangedFiles(self._prescan, [path, self.disk.real_path(path)])
            for root in map(self.disk.real_path, self._modules_around(own)):
                # Each root's own faults are told when one of its files is opened.
                with suppress(UsageError):
                    if root != own and changed.reach(root) is Reach.YES:
                        is_holder = self._holds(root, path)
                        (readers.holders if is_holder else readers.callers).append(root)
        return self._readers[path]

    def _modules_around(self, directory: str) -> list[str]:
        repository = self.disk.repository(directory)
        top = repository.root if repository else self._folder
        try:
            return select.modules_below(self.disk, [top], [], self._prescan) if top else []
        except UsageError as problem:
            self._complain(problem)
            return []

    def _holds(self, root: str, path: str) -> bool:
        """Whether a root is laid over other files, or links to this one."""
        links = (os.path.join(root, name) for name in self._prescan.link_names(root))
        return self._prescan.assembly(root) is not None or path in map(self.disk.real_path, links)


def _on_analysis(work: Callable[[Analysis], _Result], root: Configuration) -> _Result:
    return work(compare_overrides(root))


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
