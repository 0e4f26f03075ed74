"""One page of `tfoverride rules`. `checks/pages.py` lists them all."""

import re
from inspect import cleandoc
from typing import NamedTuple

from tfoverride.diagnostics import Severity

# A file's name alone on a line, above the file's indented text.
_FILE_HEADING = r"(?m)^(\S+):\n(?= {4})"


class Page(NamedTuple):
    """The documentation of one merge rule or finding. Only a finding has a `severity`.

    `text` has a summary, more paragraphs, and then an example: `NAME:` above each indented file.
    """

    name: str
    text: str
    severity: Severity | None = None

    @property
    def paragraphs(self) -> list[str]:
        prose, *_ = self._sections()
        return [" ".join(part.split()) for part in prose.split("\n\n") if part.strip()]

    @property
    def example(self) -> dict[str, str]:
        """The text of each file, by name."""
        _, *sections = self._sections()
        files = {}
        for name, indented in zip(sections[::2], sections[1::2], strict=True):
            files[name] = re.sub("(?m)^ {4}", "", indented).rstrip() + "\n"
        return files

    def _sections(self) -> list[str]:
        """The prose, and then the name and the text of each file in turn."""
        return re.split(_FILE_HEADING, cleandoc(self.text))
