"""Source text and values as they may be shown."""

from typing import Any

from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.secrets.names import Range
from tfoverride.secrets.ranges import SecretRanges
from tfoverride.secrets.settings import SecretSettings
from tfoverride.secrets.values import SecretValues
from tfoverride.source import Span
from tfoverride.values.printing import MASKED, inline, to_console, to_data, to_plain
from tfoverride.values.value import Value


class Redactor:
    """Turns the spans and values of one configuration into text, with their secrets masked.

    Nothing else knows whether the user has asked to see secrets.
    """

    def __init__(self, project: Project, root: Merge, show_secrets: bool) -> None:
        settings = SecretSettings(project)
        self._root = root
        self._show_secrets = show_secrets
        self._values = SecretValues(settings)
        self._ranges = SecretRanges(project, settings)

    def mark(self, merge: Merge, target: Target, name: str, value: Value) -> Value:
        """The value of the setting `name`, with a mark on each part that is secret."""
        if self._show_secrets:
            return value
        return self._values.mask(merge, target, name, value)

    def secret_ranges(self, span: Span) -> list[Range]:
        """The ranges of its file that are masked and that touch `span`, in order."""
        if self._show_secrets:
            return []
        return self._ranges.touching(span.in_file, self._root)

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

    def plain(self, value: Value) -> Any:
        """A value as dicts, lists and scalars, to compare or to print in parts."""
        return to_plain(value, self._show_secrets)

    def inline(self, value: Value) -> str:
        """A value on one line."""
        return inline(self.plain(value))

    def console(self, value: Value) -> str:
        """A value as `terraform console` prints it."""
        return to_console(value, self._show_secrets)

    def data(self, value: Value) -> Any:
        """A value with the markers of the JSON formats. It is for output only."""
        return to_data(value, self._show_secrets)
