"""Reads a `.tfoverride.toml`, and refuses whatever `docs/settings.md` does not describe."""

import os
import posixpath
import re
import tomllib
from collections.abc import Collection, Iterator
from typing import Any

from tfoverride.diagnostics import Severity
from tfoverride.engines import ENGINES
from tfoverride.errors import UsageError
from tfoverride.records import Record, replace
from tfoverride.roots.settings import (
    Environment,
    IgnoredCode,
    ModuleTable,
    NamedPath,
    Settings,
    SettingsFile,
)
from tfoverride.wording import did_you_mean, listing
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import is_inside, shown_path

_TOP_KEYS = ("engine", "exclude", "ignore", "fail-on", "schema", "module")
_MODULE_KEYS = (
    "path",
    "applies-to",
    "var-files",
    "workspace",
    "ignore",
    "engine",
    "schema",
    "environments",
)
_ENVIRONMENT_KEYS = ("var-files", "workspace")
# The file may be a stranger's, so it must not turn masking off or widen what is read.
_COMMAND_LINE_ONLY = ("show-secrets", "allow-read")
_MODULE_HEADER = r"(?m)^(?=[ \t]*\[\[[ \t]*[\"']?module[\"']?[ \t]*\]\])"


def read_settings(workspace: Workspace, path: str, boundary: str) -> SettingsFile:
    """The file at `path`, which may name nothing outside `boundary`. Raises `UsageError`."""
    shown = shown_path(path)
    if not is_inside(workspace.real_path(path), boundary):
        raise UsageError(f"{shown}: it is a link to a file outside the repository")
    try:
        text = workspace.read(path).decode("utf-8-sig")
        document = tomllib.loads(text)
    except Unreadable as cause:
        raise UsageError(f"{shown}: {cause}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{shown}: it is not UTF-8; save it in that encoding") from None
    except (ValueError, RecursionError) as problem:
        raise UsageError(f"{shown}: it is not valid TOML: {problem}") from None

    top_text, *module_texts = re.split(_MODULE_HEADER, text)
    top = _Table(workspace, path, boundary, document, text)
    top.require_keys(_TOP_KEYS)
    modules = []
    tables = top.tables("module")
    line = 1 + top_text.count("\n")
    for position, keys in enumerate(tables):
        # Tables that are written inline have no headers to tell their lines by.
        table = replace(top, keys=keys, first_line=None)
        if len(module_texts) == len(tables):
            table = replace(table, text=module_texts[position], first_line=line)
            line += table.text.count("\n")
        table.require_keys(_MODULE_KEYS)
        modules.append(ModuleTable(table.module_pattern(), table.settings()))
    exclude = tuple(top.pattern("exclude", written) for written in top.strings("exclude"))
    return SettingsFile(os.path.dirname(path), exclude, top.settings(), tuple(modules))


class _Table(Record):
    """One table's keys, with its text. `tomllib` keeps no places, so lines come from a search."""

    workspace: Workspace
    path: str
    boundary: str
    keys: dict[str, Any]
    text: str
    first_line: int | None = 1

    def settings(self) -> Settings:
        var_files = None
        if "var-files" in self.keys:
            written = self.strings("var-files")
            var_files = tuple(self._named_path("var-files", each) for each in written)
        fail_on = self._choice("fail-on", list(Severity))
        return Settings(
            engine=self._choice("engine", ENGINES),
            schema=self._optional_path("schema"),
            ignore=tuple(IgnoredCode(c, self._place("ignore")) for c in self.strings("ignore")),
            fail_on=Severity(fail_on) if fail_on else None,
            applies_to=self._optional_path("applies-to"),
            var_files=var_files,
            workspace=self._string("workspace"),
            environments=tuple(self._environments()),
        )

    def _environments(self) -> Iterator[Environment]:
        tables = self.keys.get("environments", {})
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            problem = "must hold tables; start each with `[module.environments.NAME]`"
            raise self._refusal("environments", problem)
        for name, keys in tables.items():
            header = re.search(rf"environments[^\n]*\b{re.escape(name)}\b", self.text)
            start = header.start() if header else 0
            line = self.first_line and self.first_line + self.text.count("\n", 0, start)
            table = replace(self, keys=keys, text=self.text[start:], first_line=line)
            table.require_keys(_ENVIRONMENT_KEYS)
            if not name:
                raise self._refusal("environments", "must not have an empty name")
            settings = table.settings()
            yield Environment(name, settings.var_files or (), settings.workspace)

    def require_keys(self, known: Collection[str]) -> None:
        for key in self.keys:
            if key in known:
                continue
            if key.replace("_", "-") in _COMMAND_LINE_ONLY:
                raise self._refusal(key, "can be given only on the command line")
            if key in _MODULE_KEYS:
                raise self._refusal(key, "belongs in a `[[module]]` table, above its environments")
            if key in _TOP_KEYS:
                raise self._refusal(key, "belongs at the top, above the first `[[module]]`")
            hint = did_you_mean(key, known, f"the keys here are {listing(known)}")
            raise self._refusal(key, f"is not a setting; {hint}")

    def tables(self, key: str) -> list[dict[str, Any]]:
        tables = self.keys.get(key, [])
        if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
            raise self._refusal(key, f"must be a list of tables; start each with `[[{key}]]`")
        return tables

    def strings(self, key: str) -> list[str]:
        texts = self.keys.get(key, [])
        if not isinstance(texts, list) or not all(isinstance(each, str) for each in texts):
            raise self._refusal(key, 'must be a list of strings, such as ["a", "b"]')
        if "" in texts:
            raise self._refusal(key, "must not hold an empty string")
        return texts

    def module_pattern(self) -> str:
        written = self._string("path")
        if written is None:
            raise self._refusal("path", "is missing from this `[[module]]`")
        return self.pattern("path", written)

    def pattern(self, key: str, written: str) -> str:
        self._named_path(key, written)
        return posixpath.normpath(written.replace("\\", "/"))

    def _string(self, key: str) -> str | None:
        text = self.keys.get(key)
        if text is not None and not isinstance(text, str):
            raise self._refusal(key, "must be a string")
        if text == "":
            raise self._refusal(key, "must not be empty")
        return text

    def _choice(self, key: str, choices: Collection[str]) -> str | None:
        text = self._string(key)
        if text is not None and text not in choices:
            hint = did_you_mean(text, choices, f"it is one of {listing(choices)}")
            raise self._refusal(key, f"cannot be `{text}`; {hint}")
        return text

    def _optional_path(self, key: str) -> NamedPath | None:
        written = self._string(key)
        return None if written is None else self._named_path(key, written)

    def _named_path(self, key: str, written: str) -> NamedPath:
        if "\0" in written:
            raise self._refusal(key, "must not hold a null character")
        path = os.path.join(os.path.dirname(self.path), written.replace("\\", "/"))
        real = self.workspace.real_path(path)
        if not is_inside(real, self.boundary):
            raise self._refusal(key, f"names {written}, which is outside the repository")
        if os.path.isabs(written):
            raise self._refusal(key, "must start at this file's directory, and not at the root")
        if ".git" in os.path.relpath(real, self.boundary).lower().split(os.sep):
            raise self._refusal(key, f"names {written}, and files inside .git are never read")
        return NamedPath(real, self._place(key))

    def _refusal(self, key: str, problem: str) -> UsageError:
        return UsageError(f"{self._place(key)}: `{key}` {problem}")

    def _place(self, key: str) -> str:
        """The line that sets the key, or else the table's first."""
        shown = shown_path(self.path)
        if self.first_line is None:
            return shown
        found = re.search(rf"(?m)^[ \t\[\"']*{re.escape(key)}[\"' \t]*[=.\]]", self.text)
        lines_above = self.text.count("\n", 0, found.start()) if found else 0
        return f"{shown}:{self.first_line + lines_above}"
