"""What a page of `tfoverride rules` is, and those of the findings that no rule or check makes."""

import re
from inspect import cleandoc

from tfoverride.diagnostics import Severity
from tfoverride.records import Record

# A file's name alone on a line, above the file's indented text.
_FILE_HEADING = r"(?m)^(\S+):\n(?= {4})"


class Page(Record):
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


def _page(name: str, text: str) -> Page:
    return Page(name, text, Severity.ERROR)


PAGES = (
    _page(
        "syntax",
        """A file cannot be parsed. The blocks around the error are still previewed.

    Curly quotes, non-breaking spaces, UTF-16 and conflict markers are named as the cause.

    main.tf:
        locals { size = 1 }
    override.tf:
        locals { size: 2 }
    """,
    ),
    _page(
        "invalid-argument",
        """The engine refuses an argument that is unknown, missing or malformed.

    main.tf:
        variable "size" { default = 1 }
    override.tf:
        variable "size" { defualt = 2 }
    """,
    ),
    _page(
        "invalid-block",
        """A block has an unknown type or the wrong labels, or is repeated where it may not be.

    main.tf:
        variable "size" { default = 1 }
    override.tf:
        varaible "size" { default = 2 }
    """,
    ),
    _page(
        "module-cycle",
        """A module calls itself, directly or through others.

    main.tf:
        module "app" { source = "example/app/aws" }
    override.tf:
        module "app" { source = "./" }
    """,
    ),
    _page(
        "terragrunt",
        """Terragrunt refuses a unit: its source is missing, or a generated file is in the way.

    That includes two `generate` blocks with one name.

    terragrunt.hcl:
        terraform { source = "./nowhere" }
    override.tf:
        locals { size = 2 }
    """,
    ),
    Page(
        "base-unavailable",
        """A part of a Terragrunt unit is not available, so what depends on it is not checked.

    For a remote source, run `tfoverride fetch` or `terragrunt init`. Or name a local copy of the
    module with `applies-to` in `.tfoverride.toml`.

    terragrunt.hcl:
        terraform { source = "git::https://example.com/modules.git//app" }
    override.tf:
        locals { size = 2 }
    """,
        Severity.NOTE,
    ),
    _page("unreadable", "A file cannot be read: a broken link, a named pipe or no permission."),
    _page("limit", "A file is past one of tfoverride's own limits. The engine may accept it."),
    Page(
        "unknown-ignore",
        """A `tfoverride:ignore` comment names no rule or check.

    main.tf:
        locals { size = 1 }
    override.tf:
        # tfoverride:ignore lost-kyes
        locals { size = 2 }
    """,
        Severity.WARNING,
    ),
    Page(
        "unused-ignore",
        """A `tfoverride:ignore` comment matches no warning or note. Errors cannot be accepted.

    main.tf:
        locals { size = 1 }
    override.tf:
        # tfoverride:ignore lost-keys
        locals { size = 2 }
    """,
        Severity.NOTE,
    ),
)
# The merge rules that can only refuse a module.
REFUSING_RULES = (
    "duplicate-base",
    "file-name",
    "forbidden-block",
    "forbidden-condition",
    "missing-base",
    "module-version",
    "required-in-base",
    "variable-nullable",
)
