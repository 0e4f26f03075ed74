"""Source text and values as they may be shown."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tfoverride.lang.scope import Marker
from tfoverride.merge.model import Merge, Target
from tfoverride.options import Options
from tfoverride.secrets.exposure import Exposure, Secrets
from tfoverride.source import Span
from tfoverride.syntax.tree import Expr
from tfoverride.values.printing import MASKED, inline, to_console, to_data, to_plain
from tfoverride.values.value import Value

if TYPE_CHECKING:
    from tfoverride.secrets.arguments import Revision
    from tfoverride.secrets.text import Range


class Redactor:
    """Turns the spans and values of one configuration into text, with their secrets masked.

    Nothing else knows whether the user has asked to see secrets.
    """

    def __init__(self, revision: Revision, options: Options) -> None:
        self._show_secrets = options.show_secrets
        self._options = options
        self._revision = revision
        if not self._show_secrets:
            self._go_by([revision], options, Secrets())

    def _go_by(self, revisions: list[Revision], options: Options, of_run: Secrets) -> None:
        # A check that finds nothing masks nothing, and does not pay for importing all this.
        from tfoverride.secrets.known import KnownSecrets
        from tfoverride.secrets.ranges import SecretRanges
        from tfoverride.secrets.values import Marking

        self._known = KnownSecrets(revisions, options, of_run)
        self._ranges = SecretRanges(self._known)
        self._marking = Marking(self._known)

    def share_secrets_with(self, other: Redactor) -> None:
        """Mask in two revisions of one root what is secret in either.

        Call this and `learn` before anything is evaluated, since a value keeps its marks.
        """
        if not self._show_secrets:
            # Either may be a blank stand-in for a root that only the other revision has.
            options = self._options if self._options.is_posted else other._options
            of_run = other._known.of_run if self._known.of_run == Secrets() else self._known.of_run
            self._go_by([self._revision, other._revision], options, of_run)
            other._known, other._ranges, other._marking = self._known, self._ranges, self._marking

    def learn(self, secrets: Secrets) -> None:
        """Mask what the other roots of the run have found too."""
        if not self._show_secrets:
            self._known.of_run = secrets

    def exposure(self) -> Exposure:
        """What the run needs to know of this root, once the work on it is done."""
        return Exposure() if self._show_secrets else self._known.exposure()

    def markers(self, expr: Expr) -> Mapping[Expr, Marker]:
        """What marks the secrets of an expression while it is evaluated."""
        if self._show_secrets:
            return {}
        return self._marking.markers(self._revision.root.directory, expr)

    def mark(self, merge: Merge, target: Target, name: str, value: Value) -> Value:
        """The value of the setting `name`, with a mark on each part that is secret."""
        if self._show_secrets:
            return value
        return self._marking.of_setting(merge, target, name, value)

    def mark_by_name(self, name: str, value: Value) -> Value:
        """As `mark`, for a value outside the module, such as an input of a Terragrunt unit."""
        return value if self._show_secrets else self._marking.of_name(name, value)

    def secret_ranges(self, span: Span) -> list[Range]:
        """The ranges of its file that are masked and that touch `span`, in order."""
        if self._show_secrets:
            return []
        return self._ranges.touching(span.in_file)

    def text(self, span: Span) -> str:
        """Source text, with LF line ends."""
        source, offset, end = span.in_file.extent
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
        _, start, end = span.in_file.extent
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
