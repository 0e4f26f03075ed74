"""Terragrunt's own functions. Those that need a command, a cloud or the environment are unknown."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from inspect import signature

from msgspec import Struct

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
from tfoverride.values.value import NULL, Value, object_value, string, tuple_value, unknown


class Functions(Struct, eq=False, dict=True):
    """The functions as one file sees them. Each public method is one, and a `str` is a path.

    `directory` is the unit's, except in a file that `read_terragrunt_config` reads. `includes`
    gives the directory of each included file by its label; an included file has only itself.
    """

    files: UnitFiles
    directory: str
    includes: Callable[[], Mapping[str, str]]
    read_config: Callable[[str], Value]

    def __call__(self, run: Run, node: tree.Call, scope: Scope) -> Value:
        """The result of any function that the engines do not have."""
        if node.name not in _NAMES or node.expands:
            return self._unknown_result(node.name, [run.probe(a, scope) for a in node.arguments])
        function = getattr(self, node.name)
        try:
            signature(function).bind(*node.arguments)
        except TypeError:
            raise _failure(f"`{node.name}` is given the wrong number of arguments") from None
        arguments = [run.value(argument, scope) for argument in node.arguments]
        if arguments and not arguments[0].is_known:
            return unknown(ANY, arguments[0].reason)
        if arguments and path_of(arguments[0]) is None:
            raise _failure(f"`{node.name}` takes a name or a path")
        run.budget.spend(50)
        try:
            result: Value | str = function(*arguments)
        except Unavailable as cause:
            return unknown(ANY, str(cause))
        return string(result.replace(os.sep, "/")) if isinstance(result, str) else result

    def _unknown_result(self, name: str, arguments: list[Value]) -> Value:
        """It changes with the arguments, and with a script or an encrypted file that they name."""
        given = tuple_value(arguments)
        texts = []
        for path in map(self._locate, filter(path_of, arguments)):
            if self.files.workspace.is_file(path):
                with suppress(Unavailable):
                    texts.append(self.files.source(path).text)
        identity = named(name, identity_of(given), *texts)
        result = unknown(ANY, f"only Terragrunt can tell what `{name}` gives", identity=identity)
        return result.marked(given.deep_marks)

    def _locate(self, path: Value) -> str:
        return os.path.normpath(os.path.join(self.directory, path.data))

    def find_in_parent_folders(
        self, name: Value = NULL, fallback: Value | None = None
    ) -> Value | str:
        directory = self.directory
        while directory != os.path.dirname(directory):
            directory = os.path.dirname(directory)
            path = os.path.normpath(os.path.join(directory, name.data or TERRAGRUNT_FILE))
            if self.files.exists(path):
                return path
        if fallback is None:
            raise _failure("`find_in_parent_folders` finds no such file")
        return fallback

    def read_terragrunt_config(self, path: Value, default: Value | None = None) -> Value:
        location = self._locate(path)
        if self.files.workspace.is_directory(location):
            paths = [os.path.join(location, name) for name in UNIT_FILES]
            location = next(filter(self.files.exists, paths), paths[-1])
        if not self.files.is_in_bounds(location) or self.files.exists(location):
            return self.read_config(location)
        if default is None:
            raise _failure("`read_terragrunt_config` finds no such file")
        return default

    def read_tfvars_file(self, path: Value) -> Value:
        location = self._locate(path)
        if location.endswith(".json"):
            return string(self.files.source(location).text)
        arguments = [item for item in self.files.items(location) if isinstance(item, Argument)]
        values = {argument.name: evaluate_constant(argument.expr) for argument in arguments}
        return string(to_json(object_value(values)))

    def get_terragrunt_dir(self) -> str:
        return self.directory

    def get_original_terragrunt_dir(self) -> str:
        self.files.is_particular = True
        return self.files.directory

    def get_parent_terragrunt_dir(self, label: Value = NULL) -> str:
        includes = self.includes()
        if len(includes) < 2:
            return next(iter(includes.values()), self.directory)
        if label.data not in includes:
            raise Unavailable("the call does not say which of the included files it means")
        return includes[label.data]

    def path_relative_to_include(self, label: Value = NULL) -> str:
        return os.path.relpath(self.directory, self.get_parent_terragrunt_dir(label))

    def path_relative_from_include(self, label: Value = NULL) -> str:
        return os.path.relpath(self.get_parent_terragrunt_dir(label), self.directory)

    def get_repo_root(self) -> str:
        if self.files.repository is None:
            raise Unavailable("the unit is not in a git repository")
        return self.files.repository.root

    def get_path_from_repo_root(self) -> str:
        return os.path.relpath(self.directory, self.get_repo_root())

    def get_path_to_repo_root(self) -> str:
        return os.path.relpath(self.get_repo_root(), self.directory)

    def mark_as_read(self, path: Value) -> Value:
        return path

    def get_terraform_commands_that_need_vars(self) -> Value:
        return strings(["apply", "console", "destroy", "import", "plan", "push", "refresh"])


_NAMES = {name for name in vars(Functions) if not name.startswith("_")}


def text_of(value: Value) -> str | None:
    """None unless the value is a known string."""
    if value.type is STRING and value.is_known and not value.is_null:
        return str(value.data)
    return None


def path_of(value: Value) -> str | None:
    """None unless the value is a known string that could name a file."""
    text = text_of(value)
    return None if text is None or "\0" in text else text


def flag_of(value: Value) -> bool | None:
    """None unless the value is a known bool, or the text of one."""
    if value.type in (BOOL, STRING) and value.data in (True, False, "true", "false"):
        return value.data in (True, "true")
    return None


def _failure(detail: str) -> EvalError:
    return EvalError(ErrorKind.CALL_FAILED, detail)
