"""Terragrunt's own functions. Those that need a command, a cloud or the environment are unknown."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.lang.functions.call import strings
from tfoverride.lang.functions.json import to_json
from tfoverride.lang.run import Run
from tfoverride.lang.scope import Scope
from tfoverride.module.discover import TERRAGRUNT_FILE, UNIT_FILES
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument
from tfoverride.terragrunt.files import Unavailable, UnitFiles
from tfoverride.values.identity import identity_of
from tfoverride.values.types import ANY, BOOL, STRING
from tfoverride.values.unknown import named
from tfoverride.values.value import Value, object_value, string, tuple_value, unknown


class CallSite(NamedTuple):
    """What the functions of one file need to know.

    `directory` is the unit's, except in a file that `read_terragrunt_config` reads. `includes`
    gives the directory of each included file by its label; an included file has only itself.
    """

    files: UnitFiles
    directory: str
    includes: Callable[[], Mapping[str, str]]
    read_config: Callable[[str], Value]

    def call(self, run: Run, node: tree.Call, scope: Scope) -> Value:
        """The result of any function that the engines do not have."""
        if node.name not in _FUNCTIONS or node.expands:
            return self._unknown_result(node.name, [run.probe(a, scope) for a in node.arguments])
        function, counts = _FUNCTIONS[node.name]
        if len(node.arguments) not in counts:
            raise _failure(f"`{node.name}` is given the wrong number of arguments")
        arguments = [run.value(argument, scope) for argument in node.arguments]
        if arguments and not arguments[0].is_known:
            return unknown(ANY, arguments[0].reason)
        if arguments and not _is_path(arguments[0]):
            raise _failure(f"`{node.name}` takes a name or a path")
        run.budget.spend(50)
        try:
            return function(self, *arguments)
        except Unavailable as cause:
            return unknown(ANY, str(cause))

    def _unknown_result(self, name: str, arguments: list[Value]) -> Value:
        """It changes with the arguments, and with a script or an encrypted file that they name."""
        given = tuple_value(arguments)
        texts = []
        for path in map(self.locate, filter(_is_path, arguments)):
            if self.files.workspace.is_file(path):
                with suppress(Unavailable):
                    texts.append(self.files.source(path).text)
        identity = named(name, identity_of(given), *texts)
        result = unknown(ANY, f"only Terragrunt can tell what `{name}` gives", identity=identity)
        return result.marked(given.deep_marks)

    def locate(self, path: Value) -> str:
        return os.path.normpath(os.path.join(self.directory, path.data))

    def included_directory(self, label: Value | None) -> str:
        includes = self.includes()
        if len(includes) < 2:
            return next(iter(includes.values()), self.directory)
        if label is None or label.data not in includes:
            raise Unavailable("the call does not say which of the included files it means")
        return includes[label.data]

    @property
    def repository_root(self) -> str:
        if self.files.repository is None:
            raise Unavailable("the unit is not in a git repository")
        return self.files.repository.root


def text_of(value: Value) -> str | None:
    """None unless the value is a known string."""
    if value.type is STRING and value.is_known and not value.is_null:
        return str(value.data)
    return None


def flag_of(value: Value) -> bool | None:
    """None unless the value is a known bool, or the text of one."""
    if value.type in (BOOL, STRING) and value.data in (True, False, "true", "false"):
        return value.data in (True, "true")
    return None


def _is_path(value: Value) -> bool:
    text = text_of(value)
    return text is not None and "\0" not in text


def _failure(detail: str) -> EvalError:
    return EvalError(ErrorKind.CALL_FAILED, detail)


def _path(path: str) -> Value:
    return string(path.replace(os.sep, "/"))


def _find_in_parent_folders(
    context: CallSite, name: Value | None = None, fallback: Value | None = None
) -> Value:
    wanted = name.data if name and name.data else TERRAGRUNT_FILE
    directory = context.directory
    while directory != os.path.dirname(directory):
        directory = os.path.dirname(directory)
        path = os.path.normpath(os.path.join(directory, wanted))
        if context.files.exists(path):
            return _path(path)
    if fallback is None:
        raise _failure("`find_in_parent_folders` finds no such file")
    return fallback


def _read_terragrunt_config(context: CallSite, path: Value, default: Value | None = None) -> Value:
    location = context.locate(path)
    if context.files.workspace.is_directory(location):
        paths = [os.path.join(location, name) for name in UNIT_FILES]
        location = next(filter(context.files.exists, paths), paths[-1])
    if not context.files.is_in_bounds(location) or context.files.exists(location):
        return context.read_config(location)
    if default is None:
        raise _failure("`read_terragrunt_config` finds no such file")
    return default


def _read_tfvars_file(context: CallSite, path: Value) -> Value:
    location = context.locate(path)
    if location.endswith(".json"):
        return string(context.files.source(location).text)
    items = context.files.items(location)
    arguments = [item for item in items if isinstance(item, Argument)]
    values = {argument.name: evaluate_constant(argument.expr) for argument in arguments}
    return string(to_json(object_value(values)))


def _get_terragrunt_dir(context: CallSite) -> Value:
    return _path(context.directory)


def _get_original_terragrunt_dir(context: CallSite) -> Value:
    context.files.is_particular = True
    return _path(context.files.directory)


def _get_parent_terragrunt_dir(context: CallSite, label: Value | None = None) -> Value:
    return _path(context.included_directory(label))


def _path_relative_to_include(context: CallSite, label: Value | None = None) -> Value:
    return _path(os.path.relpath(context.directory, context.included_directory(label)))


def _path_relative_from_include(context: CallSite, label: Value | None = None) -> Value:
    return _path(os.path.relpath(context.included_directory(label), context.directory))


def _get_repo_root(context: CallSite) -> Value:
    return _path(context.repository_root)


def _get_path_from_repo_root(context: CallSite) -> Value:
    return _path(os.path.relpath(context.directory, context.repository_root))


def _get_path_to_repo_root(context: CallSite) -> Value:
    return _path(os.path.relpath(context.repository_root, context.directory))


def _mark_as_read(context: CallSite, path: Value) -> Value:
    return path


def _commands_that_need_vars(context: CallSite) -> Value:
    return strings(["apply", "console", "destroy", "import", "plan", "push", "refresh"])


# Each with the numbers of arguments that it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., Value], tuple[int, ...]]] = {
    "find_in_parent_folders": (_find_in_parent_folders, (0, 1, 2)),
    "get_original_terragrunt_dir": (_get_original_terragrunt_dir, (0,)),
    "get_parent_terragrunt_dir": (_get_parent_terragrunt_dir, (0, 1)),
    "get_path_from_repo_root": (_get_path_from_repo_root, (0,)),
    "get_path_to_repo_root": (_get_path_to_repo_root, (0,)),
    "get_repo_root": (_get_repo_root, (0,)),
    "get_terraform_commands_that_need_vars": (_commands_that_need_vars, (0,)),
    "get_terragrunt_dir": (_get_terragrunt_dir, (0,)),
    "mark_as_read": (_mark_as_read, (1,)),
    "path_relative_from_include": (_path_relative_from_include, (0, 1)),
    "path_relative_to_include": (_path_relative_to_include, (0, 1)),
    "read_terragrunt_config": (_read_terragrunt_config, (1, 2)),
    "read_tfvars_file": (_read_tfvars_file, (1,)),
}
