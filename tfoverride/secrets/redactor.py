"""Source text and values as they may be shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfoverride.lang.scope import Marker
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.secrets.marking import Marking
from tfoverride.secrets.ranges import SecretRanges
from tfoverride.secrets.settings import Revision, SecretSettings
from tfoverride.secrets.text import Range
from tfoverride.secrets.values import SecretValues, is_structure
from tfoverride.source import Source, Span
from tfoverride.syntax.tree import Expr
from tfoverride.values.printing import MASKED, inline, to_console, to_data, to_plain
from tfoverride.values.value import Value


class Redactor:
    """Turns the spans and values of one configuration into text, with their secrets masked.

    Nothing else knows whether the user has asked to see secrets.
    """

    def __init__(self, project: Project, root: Merge, show_secrets: bool) -> None:
        self._show_secrets = show_secrets
        self._revision = Revision(project, root)
        self._search_in([self._revision], None)

    def _search_in(self, revisions: list[Revision], counterpart: SecretSettings | None) -> None:
        self._settings = SecretSettings(revisions, counterpart)
        self._ranges = SecretRanges(revisions, self._settings)
        self._values = SecretValues(self._settings)
        self._marking = Marking(self._values)

    def share_secrets_with(self, other: Redactor) -> None:
        """Mask in two revisions of one root what is secret in either.

        That is a setting with the same directory and address, or the very same string. Call this
        before anything is evaluated, since a value keeps the marks that it was given.
        """
        self._search_in([self._revision, other._revision], None)
        other._search_in([other._revision, self._revision], self._settings)

    def find_variable_files_with(self, find: Callable[[], Sequence[Source]]) -> None:
        """The secrets in a revision's variable files are masked in its counterpart too."""
        self._revision.variable_files = find

    def markers(self, expr: Expr) -> Mapping[Expr, Marker]:
        """What marks the secrets of an expression while it is evaluated."""
        if self._show_secrets:
            return {}
        return self._marking.markers(expr)

    def mark(self, merge: Merge, target: Target, name: str, value: Value) -> Value:
        """The value of the setting `name`, with a mark on each part that is secret."""
        if self._show_secrets:
            return value
        verdict = self._settings.verdict(merge, target, name, is_structure(value))
        return self._values.of_setting(verdict, value)

    def secret_ranges(self, span: Span) -> list[Range]:
        """The ranges of its file that are masked and that touch `span`, in order."""
        if self._show_secrets:
            return []
        return self._ranges.touching(span.in_file)

    def text(self, span: Span) -> str:
        """Source text, with LF line ends."""
        source, offset, end = span.in_file
        pieces = []
        for first, last in self.secret_ranges(span):
            pieces.append(source.text[offset : max(offset, first)])
            pieces.append(MASKED)
            offset = min(last, end)
        pieces.append(source.text[offset:end])
        return "".join(pieces).replace("\r\n", "\n")

    def expression_text(self, span: Span) -> str:
        """As `text`, but an expression in a JSON string is decoded, unless it holds a secret."""
        if self.secret_ranges(span):
            return self.text(span)
        return span.text

    def secret_numbers(self, span: Span) -> list[int]:
        """A number for each secret in `span`, by which a diff can tell whether it has changed.

        The numbers are only for comparing within this process, and must not be printed.
        """
        text = span.in_file.source.text
        secrets = (text[first:last] for first, last in self.secret_ranges(span))
        return [hash(secret.replace("\r\n", "\n")) for secret in secrets]

    def hides_all_of(self, span: Span) -> bool:
        _, start, end = span.in_file
        return any(first <= start and end <= last for first, last in self.secret_ranges(span))

    def hides(self, value: Value) -> bool:
        """Whether the value as a whole is masked."""
        return bool(value.marks) and not self._show_secrets

    def hides_any_of(self, value: Value) -> bool:
        return bool(value.deep_marks) and not self._show_secrets

    def plain(self, value: Value, known_parts: bool = False) -> Any:
        """A value as dicts, lists and scalars, to compare or to print in parts."""
        return to_plain(value, self._show_secrets, known_parts)

    def inline(self, value: Value) -> str:
        """A value on one line."""
        return inline(self.plain(value))

    def console(self, value: Value) -> str:
        """A value as `terraform console` prints it."""
        return to_console(value, self._show_secrets)

    def data(self, value: Value) -> Any:
        """A value with the markers of the JSON formats. It is for output only."""
        return to_data(value, self._show_secrets)
