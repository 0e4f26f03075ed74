"""The public API. `docs/api.md` describes it, and says what is promised about it."""

import gc
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

from tfoverride.checks.run import diagnose
from tfoverride.diagnostics import errors_in
from tfoverride.errors import UsageError
from tfoverride.limits import deep_stack
from tfoverride.options import Options, View
from tfoverride.pipeline import Pipeline
from tfoverride.records import astuple
from tfoverride.render import json as json_format
from tfoverride.report import model
from tfoverride.roots.select import directory_of
from tfoverride.roots.since import find_change
from tfoverride.workspace.disk import Disk

StrPath: TypeAlias = str | os.PathLike[str]


class LoadError(ValueError):
    """The merged module cannot be given as a dictionary. The message says where and why."""


class Report(model.Report):
    """All that one run found: its modules, and the diagnostics of them all."""

    def to_dict(self) -> dict[str, Any]:
        """The document of `preview --format json`, as `json.loads` gives it."""
        document: dict[str, Any] = json.loads(json_format.preview(self))
        return document


@contextmanager
def _one_run(no_config: bool) -> Iterator[Disk]:
    # What a run builds lives to its end, so collecting only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with deep_stack(), Disk() as disk:
            disk.reads_settings = not no_config
            yield disk
    finally:
        if was_collecting:
            gc.enable()


def analyse(
    directory: StrPath = ".",
    *,
    engine: str | None = None,
    values: bool = True,
    variables: Mapping[str, str] | None = None,
    var_files: Iterable[StrPath] = (),
    schema: StrPath | None = None,
    with_files: Iterable[StrPath] = (),
    without_files: Iterable[str] = (),
    allow_read: Iterable[StrPath] = (),
    ignore: Iterable[str] = (),
    recursive: bool = False,
    show_secrets: bool = False,
    no_config: bool = False,
    since: str | None = None,
    environment: str | None = None,
) -> Report:
    """What `tfoverride preview` shows, as data. The keywords are that command's options.

    A problem in the module is a diagnostic of the report. A wrong request raises `UsageError`.
    """
    inputs = [("var-file", os.fspath(path)) for path in var_files]
    inputs += [("var", f"{name}={text}") for name, text in (variables or {}).items()]
    options = Options(
        engine=engine,
        values=values,
        inputs=inputs,
        environment=environment,
        infers_environments=since is not None,
        schema=None if schema is None else os.fspath(schema),
        with_files=[os.fspath(path) for path in with_files],
        without_files=list(without_files),
        allow_read=[os.fspath(path) for path in allow_read],
        show_secrets=show_secrets,
    )
    with _one_run(no_config) as disk:
        path = directory_of(disk, os.fspath(directory))
        view = View(ignore=list(ignore))
        change = None if since is None else find_change(disk, path, since)
        report = Pipeline(disk, options, path, change).preview_tree(path, recursive, view, [])
    return Report(*astuple(report))


def load(
    directory: StrPath = ".",
    *,
    engine: str | None = None,
    schema: StrPath | None = None,
    no_config: bool = False,
) -> dict[str, Any]:
    """The merged module as the dictionary that `hcl2.load` gives for one file. Nothing is masked.

    Raises `LoadError` if the module has an error or python-hcl2 cannot read it.
    """
    from tfoverride.rewrite.errors import MergeError
    from tfoverride.rewrite.flatten import as_hcl, merged_dictionary

    path = None if schema is None else os.fspath(schema)
    options = Options(engine=engine, effects=False, schema=path)
    with _one_run(no_config) as disk:
        analysis = Pipeline(disk, options).analyse(os.fspath(directory))
        errors = errors_in(diagnose(analysis, notes=False))
        if errors:
            raise LoadError("\n".join(f"{d.at.span.place}: {d.message}" for d in errors))
        try:
            analysis.configuration.require_whole()
            return merged_dictionary(as_hcl(analysis.configuration.root).texts)
        except (MergeError, UsageError) as problem:
            raise LoadError(str(problem)) from None
