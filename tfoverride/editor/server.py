"""The Language Server Protocol: requests, positions, and what is published when."""

import asyncio
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import FeatureRequestError
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from tfoverride import __version__
from tfoverride.diagnostics import Diagnostic, Severity
from tfoverride.editor import answers
from tfoverride.editor.fixes import Fix, working_fixes
from tfoverride.editor.session import Session
from tfoverride.errors import UsageError, place_of_bug
from tfoverride.render.escape import printable
from tfoverride.render.gfm import fence_for
from tfoverride.rewrite.edits import starts_line
from tfoverride.source import Source, Span

_NAME = "tfoverride"
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}
# In seconds: after an edit, between two roots, and between two looks at the disk. Few editors
# tell a server of the files that other programs change.
_AFTER_EDIT = 0.1
_BETWEEN_ROOTS = 0.01
_WHEN_IDLE = 2


class Server(LanguageServer):
    """Answers one editor. `enter_folder` is given the directory that messages' paths start at."""

    def __init__(self, enter_folder: Callable[[str], None]) -> None:
        # pygls would misplace a partial edit after a form feed or U+2028, where it ends a line.
        super().__init__(_NAME, __version__, types.TextDocumentSyncKind.Full)
        self.was_shut_down = False
        self._enter_folder = enter_folder
        self._session = Session(None, self._complain)
        self._uris: dict[str, str] = {}
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._complaints: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        handlers: dict[str, Callable[[Any], object]] = {
            types.INITIALIZE: self._initialize,
            types.SHUTDOWN: self._shut_down,
            types.TEXT_DOCUMENT_DID_OPEN: self._edit,
            types.TEXT_DOCUMENT_DID_CHANGE: self._edit,
            types.TEXT_DOCUMENT_DID_CLOSE: self._close,
            types.TEXT_DOCUMENT_DID_SAVE: self._look_again,
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES: self._look_again,
            types.TEXT_DOCUMENT_INLAY_HINT: self._hints,
            types.TEXT_DOCUMENT_HOVER: self._hover,
            types.TEXT_DOCUMENT_DEFINITION: self._definitions,
            types.TEXT_DOCUMENT_CODE_ACTION: self._actions,
        }
        for method, handler in handlers.items():
            self.feature(method)(self._guarded(handler))

    def _guarded(self, handler: Callable[[Any], object]) -> Callable[[Any], object]:
        def guarded(params: Any) -> object:
            try:
                return handler(params)
            except Exception as problem:
                self._complain(problem)
                return None

        return guarded

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls would show the error's text, which may quote a file."""
        if source is not FeatureRequestError:
            self._complain(UsageError("a message from the editor could not be read"))

    def _complain(self, problem: Exception) -> None:
        """Show each message once, and again after a file is saved."""
        message = str(problem)
        if not isinstance(problem, UsageError | OSError):
            message = f"a bug in version {__version__}: {place_of_bug(problem)}; please report it"
        if message not in self._complaints:
            self._complaints.add(message)
            text = printable(f"{_NAME}: {message}")
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, text))

    def _initialize(self, params: types.InitializeParams) -> None:
        uris = [*self.workspace.folders, self.workspace.root_uri or ""]
        if folder := to_fs_path(uris[0]):
            self._enter_folder(folder)
            self._session = Session(self._session.disk.real_path(folder), self._complain)

    def _shut_down(self, _: None) -> None:
        self.was_shut_down = True
        self._session.disk.close()

    # Notifications

    def _path(self, params: Any) -> str:
        """The location of a request's document. It is empty for one that is no file."""
        path = to_fs_path(params.text_document.uri)
        return self._session.disk.location(path) if path else ""

    def _edit(self, params: Any) -> None:
        if path := self._path(params):
            self._uris[path] = params.text_document.uri
            self._session.edit(path, self.workspace.get_text_document(self._uris[path]).source)
            self._refresh_after(_AFTER_EDIT)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._uris.pop(self._path(params), None)
        self._session.documents.pop(self._path(params), None)
        self._refresh_after(0)

    def _look_again(self, _: object) -> None:
        self._complaints.clear()
        self._session.look_again()
        self._refresh_after(0)

    # Diagnostics

    def _refresh_after(self, seconds: float, steps: Iterator[str] | None = None) -> None:
        """Analyse one root at a time, so that a request never waits for more than one."""
        if self._timer:
            self._timer.cancel()
        step = self._guarded(self._step)
        self._timer = asyncio.get_running_loop().call_later(seconds, step, steps)

    def _step(self, steps: Iterator[str] | None) -> None:
        if self.was_shut_down:
            return
        self._refresh_after(_WHEN_IDLE)
        steps = steps or self._session.refresh()
        if next(steps, None) is not None:
            self._refresh_after(_BETWEEN_ROOTS, steps)
        self._publish()
        abilities = self.client_capabilities.workspace
        can_refresh = abilities and abilities.inlay_hint and abilities.inlay_hint.refresh_support
        if self._session.has_new_hints and can_refresh:
            self._session.has_new_hints = False
            self.workspace_inlay_hint_refresh(None)

    def _publish(self) -> None:
        by_uri: dict[str, list[types.Diagnostic]] = {}
        for found in self._session.diagnostics():
            shown = self._diagnostic(found)
            span = found.at.span
            uris = [uri for path, uri in self._uris.items() if self._session.shows(path, span)]
            for uri in uris or [self._location(span).uri]:
                if shown not in by_uri.setdefault(uri, []):
                    by_uri[uri].append(shown)
        for uri in by_uri | self._published:
            if by_uri.get(uri) != self._published.get(uri):
                params = types.PublishDiagnosticsParams(uri, by_uri.get(uri, []))
                self.text_document_publish_diagnostics(params)
        self._published = by_uri

    def _diagnostic(self, found: Diagnostic) -> types.Diagnostic:
        message = f"{found.message}. Fix: {found.help}" if found.help else found.message
        related = [
            types.DiagnosticRelatedInformation(self._location(each.span), printable(each.message))
            for each in found.also
        ]
        return types.Diagnostic(
            self._range(found.at.span),
            printable(message),
            _SEVERITIES[found.severity],
            code=found.code,
            source=_NAME,
            related_information=related,
        )

    # Requests

    def _hints(self, params: types.InlayHintParams) -> list[types.InlayHint]:
        path = self._path(params)
        found = {}
        for at, value, winner, consequence in self._session.hints(path):
            source, start, end = at.as_written.extent
            position = self._position(source, min(end, source.line_span(source.line_at(start)).end))
            winner = winner.as_written
            file = os.path.relpath(
                self._session.disk.location(winner.source.path), os.path.dirname(path)
            )
            label = "; ".join(
                filter(None, [f"overridden: {value} ({file}:{winner.line})", consequence])
            )
            if params.range.start.line <= position.line <= params.range.end.line:
                hint = types.InlayHint(position, printable(label), padding_left=True)
                found[position.line, position.character, label] = hint
        return list(found.values())

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        work = partial(answers.hover, self._cursor(params))
        texts = dict.fromkeys(map("\n".join, self._session.ask(self._path(params), work)))
        text = "\n\n".join(filter(None, texts))
        abilities = self.client_capabilities.text_document
        kinds = abilities and abilities.hover and abilities.hover.content_format
        if types.MarkupKind.Markdown not in (kinds or ()):
            content = types.MarkupContent(types.MarkupKind.PlainText, text)
        else:
            fence = fence_for([text])
            content = types.MarkupContent(
                types.MarkupKind.Markdown, f"{fence}text\n{text}\n{fence}"
            )
        return types.Hover(content) if text else None

    def _definitions(self, params: types.DefinitionParams) -> list[types.Location]:
        is_under_cursor = self._cursor(params)
        found = self._session.ask(self._path(params), partial(answers.definitions, is_under_cursor))
        return [self._location(span) for span in dict.fromkeys(s for each in found for s in each)]

    def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        lines = range(params.range.start.line + 1, params.range.end.line + 2)
        found = working_fixes(self._session, self._path(params), lines)
        return [self._action(params.text_document.uri, fix) for fix in found]

    def _action(self, uri: str, fix: Fix) -> types.CodeAction:
        source = fix.finding.at.span.as_written.source
        edits = [
            types.TextEdit(self._range(Span(source, start, end)), text)
            for start, end, text in fix.edits
        ]
        return types.CodeAction(
            printable(fix.title),
            types.CodeActionKind.QuickFix,
            diagnostics=[self._diagnostic(fix.finding)],
            edit=types.WorkspaceEdit({uri: edits}),
        )

    # Positions

    def _position(self, source: Source, offset: int) -> types.Position:
        """The column counts in the units of the encoding that the editor chose."""
        line = source.line_at(offset)
        before = source.text[source.line_starts[line - 1] : offset]
        return types.Position(line - 1, self.workspace.position_codec.client_num_units(before))

    def _range(self, span: Span) -> types.Range:
        source, start, end = span.as_written.extent
        return types.Range(self._position(source, start), self._position(source, end))

    def _location(self, span: Span) -> types.Location:
        path = self._session.disk.location(span.as_written.source.path)
        return types.Location(self._uris.get(path) or from_fs_path(path) or path, self._range(span))

    def _cursor(self, params: Any) -> answers.IsUnderCursor:
        """A cursor in the indent counts as on the first word of its line."""
        path = self._path(params)

        def is_under_cursor(span: Span) -> bool:
            if not self._session.shows(path, span):
                return False
            source, start, _ = span.as_written.extent
            found = self._range(span)
            if starts_line(source.text, start):
                found.start.character = 0
            return bool(found.start <= params.position <= found.end)

        return is_under_cursor
