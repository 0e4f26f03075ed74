"""The changed files that a root names for a provider to read, so that their effect is unknown.

A path is held as a string's outline, with a `GAP` for each part that is not known.
"""

import os
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import Any, TypeAlias

from tfoverride.compare.file_readers import FILE_CALL, file_readers
from tfoverride.compare.missing_inputs import (
    is_default_workspace,
    is_unset_variable,
    reads_default_workspace,
)
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.instances import BlockInstance, Trace, upstream
from tfoverride.evaluate.loose import instances_of, loose_value
from tfoverride.lang.references import references
from tfoverride.merge.model import Target
from tfoverride.merge.slots import Slot
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.roots.since import NotJudged
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, arguments_in
from tfoverride.syntax.walk import unwrap
from tfoverride.values.printing import to_plain
from tfoverride.values.ranges import GAP
from tfoverride.workspace.paths import PATH_WORDS, glob_escaped

_PATH_IN_TEXT = r"\bpath\.|\./"
_DOCUMENT = r"(?i)\.(md|rst|adoc)$|(^|/)(\.[^/]+|licen[cs]e|notice|codeowners)$|/\.git(hub|lab)/"
# A longer string is the content of something, and no path or command.
_LONGEST = 4096
_PROGRAM = Slot(("program",), is_meta=False)

_Named: TypeAlias = tuple[ModuleCall, Target, Argument]


def is_document(path: str) -> bool:
    """Whether a file is there for people, or for the tools around a repository."""
    return re.search(_DOCUMENT, path.replace(os.sep, "/")) is not None


def named_files(
    root: Configuration, files: Collection[str], changed_blocks: Collection[str] = ()
) -> list[NotJudged]:
    """Those of the files that a provider may read, or a function whose call is not worked out.

    A file that a function opens may be named for a provider too. That counts as followed in one
    of the `changed_blocks`, which may well take the file's hash, and in no other.
    """
    # Only once the readers are evaluated is it known which files they open.
    paths = dict(_unknown_reads(root)) if files else {}  # not secret: the paths are only matched
    opened = [file for file in files if file in root.files.opened]
    named = list(_path_arguments(root)) if files else []
    if others := [file for file in files if file not in root.files.opened]:
        paths.update(_paths_in_arguments(root, named))
        paths.update(_paths_of_unit(root))
        paths.update(_paths_of_programs(root))
    unfollowed = [
        (call, target, argument)
        for call, target, argument in (named if opened else ())
        if call.prefix + target.address.reference not in changed_blocks
        if not re.search(FILE_CALL, argument.expr.span.text)
    ]
    found = _matched(root, dict(_paths_in_arguments(root, unfollowed)), opened)
    return _matched(root, paths, others) + found


def read_with_other_values(root: Configuration, files: Collection[str]) -> list[NotJudged]:
    """Those that a function would read in another workspace, or with other inputs."""
    paths = {}
    for reader in file_readers(root.after):
        for call, instance in reader.calls(root.after):
            path = _path_read_by(root, call, instance, trusts_defaults=False)
            # With no known end, it would match every file that nothing reads.
            if GAP in path and not path.endswith(GAP):
                name = instance.block.name
                paths[path] = f"`{name}` may read it, in another workspace or with other inputs"
    return _matched(root, paths, files)


def _matched(root: Configuration, paths: dict[str, str], files: Collection[str]) -> list[NotJudged]:
    """`paths` gives the reason for each."""
    found: dict[str, str] = {}
    for path, reason in paths.items():
        for file in _matching(root, path, files):  # not secret: they are names of changed files
            found.setdefault(file, reason)
    return [NotJudged(file, reason) for file, reason in found.items()]


def _unknown_reads(root: Configuration) -> Iterator[tuple[str, str]]:
    for reader in file_readers(root.after):
        settings = reader.evaluate(root.after).values()
        if reader.has_value and not any(each.value.reason for each in settings):
            continue
        for call, instance in reader.calls(root.after):
            if not loose_value(root.after, call, instance).is_wholly_known:
                reason = f"`{instance.block.name}` may read it, in a call that is not known"
                yield _path_read_by(root, call, instance), reason


def _path_read_by(
    root: Configuration, call: tree.Call, instance: BlockInstance, trusts_defaults: bool = True
) -> str:
    is_pattern = call.name.endswith("fileset")
    parts = call.arguments if is_pattern else call.arguments[:1]
    path = "/".join(_outline(root, part, instance, trusts_defaults) for part in parts)
    if is_pattern and (trusts_defaults or GAP in path):
        return re.sub(r"\*\*/|[*?]|\{.*?\}|\[.*?\]", GAP, path)
    return path


def _paths_of_unit(root: Configuration) -> Iterator[tuple[str, str]]:
    """A module that is not read gets all the unit's files, and may read any that an input names."""
    unit = root.setup.unit
    if unit is None:
        return
    unread = f"the unit's module may read it, and cannot be read: {unit.why_unknown}"
    if unit.why_unknown:
        yield GAP, unread
    for name, (value, _) in unit.settings.items():
        is_command = name.endswith(".execute")
        if is_command or (unit.why_unknown and name.startswith("inputs")):
            reason = f"Terragrunt's `{name}` names it" if is_command else unread
            for text in _strings(to_plain(value, reveal=True, known_parts=True)):
                yield from ((path, reason) for path in _paths_in(text))


def _paths_of_programs(root: Configuration) -> Iterator[tuple[str, str]]:
    """A program that a plan runs may read any file of the root, or of the module that runs it."""
    for call in root.after.root.descendants():
        for target in call.merge.of_type("data"):
            if target.entry(_PROGRAM) and instances_of(root.after, call, target):
                reason = f"`{call.prefix}{target.address}` runs a program, which may read it"
                yield GAP, reason
                yield f"{root.workspace.real_path(call.merge.directory)}/{GAP}", reason


def _paths_in_arguments(root: Configuration, named: list[_Named]) -> Iterator[tuple[str, str]]:
    for call, target, argument in named:
        reason = (
            f"`{argument.name}` of `{call.prefix}{target.address}` names it, and what is done "
            "with the file is not worked out"
        )
        for instance in instances_of(root.after, call, target):
            value = loose_value(root.after, argument.expr, instance)
            texts = list(_strings(to_plain(value, reveal=True, known_parts=True)))
            if not value.is_known:
                texts += [_outline(root, argument.expr, instance)]
            yield from ((path, reason) for text in texts for path in _paths_in(text))


def _path_arguments(root: Configuration) -> Iterator[_Named]:
    """Those that go out of our sight, and whose name or text suggests a path."""
    for call in root.after.root.descendants():
        for target in call.merge.targets.values():
            is_call = target.address.type == "module"
            if not (is_call or target.address.type in (*RESOURCE_TYPES, "provider")):
                continue
            yield from (
                (call, target, argument)
                for slot, entry in target.settings().items()
                if not (is_call and slot.is_meta)
                for argument in arguments_in(entry.items)
                if argument.name.removesuffix("s").endswith(PATH_WORDS)
                or re.search(_PATH_IN_TEXT, argument.expr.span.text)
                if not (is_call and isinstance(call.child(target), ModuleCall))
            )


def _strings(plain: Any) -> Iterator[str]:
    if isinstance(plain, dict | list):
        for part in plain.values() if isinstance(plain, dict) else plain:
            yield from _strings(part)
    elif type(plain) is str and len(plain) <= _LONGEST:
        yield plain


def _paths_in(text: str) -> Iterator[str]:
    """The text itself, and each word of it that looks like a path, as in a command."""
    words = (word for word in re.split(r"[\s\"'=;@]+", text) if re.search(r"/|\w\.\w", word))
    for path in (text, *words):
        if path and "\0" not in path and (GAP not in path or re.search(r"\w|\./", path)):
            yield path


def _outline(
    root: Configuration, expr: tree.Expr, instance: BlockInstance, trusts_defaults: bool = True
) -> str:
    """The known text of a string. Its parts tell some even if a loop's variable is one."""
    trace = Trace()
    plain = to_plain(loose_value(root.after, expr, instance, trace), reveal=True, known_parts=True)
    expr = unwrap(expr)
    if type(plain) is str and (trusts_defaults or not _rests_on_defaults(root, expr, trace)):
        return plain
    if isinstance(expr, tree.Template):
        return "".join(_outline(root, part, instance, trusts_defaults) for part in expr.parts)
    return GAP


def _rests_on_defaults(root: Configuration, expr: tree.Expr, trace: Trace) -> bool:
    settings = upstream(trace)
    return any(is_default_workspace(root.after, each) for each in references(expr)) or any(
        is_unset_variable(each) or reads_default_workspace(root.after, each) for each in settings
    )


def _matching(root: Configuration, path: str, files: Collection[str]) -> Iterator[str]:
    """The files that a path could name, themselves or by their directory."""
    start, gap, rest = path.replace("\0", "").partition(GAP)
    patterns = []
    if gap and not start:
        known = rest.rpartition("..")[2]
        # Of a path of which nothing is known, we suppose that it stays in the root's directory.
        own = root.workspace.real_path(root.setup.name).replace(os.sep, "/")
        patterns.append(GAP + known if re.search(r"\w", known) else f"{own}/{GAP}")
    else:
        directory, name = os.path.split(start) if gap else (start, None)
        # A unit's own files are copied over its source.
        for base in {root.root.directory, root.setup.name}:
            known = root.workspace.real_path(os.path.join(base, directory)).replace(os.sep, "/")
            patterns.append(known if name is None else f"{known}/{name}{GAP}{rest}")
    globs = [glob_escaped(each).replace(GAP, "*") for each in patterns]
    is_vague = path.endswith(GAP) or os.path.normpath(path) == "."
    for file in files:
        if not (is_vague and is_document(file)):
            spelt = file.replace(os.sep, "/")
            if any(fnmatchcase(spelt, glob + end) for glob in globs for end in ("", "/*")):
                yield file
