"""The pages of `tfoverride rules`. Merge rules and checks share one namespace of names."""

import re
from inspect import cleandoc
from typing import NamedTuple

from tfoverride.diagnostics import Severity

_FILE_HEADING = r"^(\S+):\n(?= {4})"


class Page(NamedTuple):
    """A summary, more paragraphs, and then an example: `NAME:` above each indented file."""

    name: str
    module: str
    text: str
    severity: Severity | None = None

    @property
    def paragraphs(self) -> list[str]:
        prose = re.split(_FILE_HEADING, cleandoc(self.text), flags=re.MULTILINE)[0]
        return [" ".join(part.split()) for part in prose.split("\n\n") if part.strip()]

    @property
    def example(self) -> dict[str, str]:
        parts = re.split(_FILE_HEADING, cleandoc(self.text), flags=re.MULTILINE)
        texts = (re.sub("(?m)^ {4}", "", text).rstrip() + "\n" for text in parts[2::2])
        return dict(zip(parts[1::2], texts, strict=True))


PAGES: dict[str, Page] = {}


def add_page(name: str, module: str, text: str | None, severity: Severity | None = None) -> None:
    if name in PAGES:
        raise ValueError(f"two rules or checks are called {name}")
    PAGES[name] = Page(name, module, text or "", severity)
