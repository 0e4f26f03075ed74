"""Which files an engine reads, in which role and in which order."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from tfoverride.engines import ENGINES, OPENTOFU, TERRAFORM, Engine
from tfoverride.errors import UsageError
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace
from tfoverride.workspace.paths import is_inside, join, shown_path

SKIPPED_DIRECTORIES = (".git", ".terraform", ".terragrunt-cache")
# The usual mark of a directory that holds only a cache, such as ours.
CACHE_TAG = "CACHEDIR.TAG"
LOCK_FILE = ".terraform.lock.hcl"
_OPENTOFU_VERSION_FILE = ".opentofu-version"
_TERRAFORM_VERSION_FILE = ".terraform-version"
# The word or a misspelling of it, standing alone or ending the name.
_LIKE_OVERRIDE = r"(^|[^a-z])over+ides?($|[^a-z])|over+ides?$"
# The same as the first or the last word of a stem.
_EDGED_WITH_OVERRIDE = r"^[^a-z]*over+ides?($|[^a-z])|over+ides?[^a-z]*$"
# An override file's stem, with suffixes that are nearly right.
_MISNAMED_OVERRIDE = r"(?i)([^.].*_)?override(\.(tf|tofu|hcl|json|txt))*"
_REGISTRY = (
    r"(?!github\.com/|bitbucket\.org/)([\w-]+(\.[\w-]+)+(:\d+)?/)?[\w-]+/[\w-]+/[a-z0-9]+(//.*)?"
)
DATA_DIRECTORY = ".terraform"
TERRAGRUNT_FILE = "terragrunt.hcl"
# Terragrunt reads the first that is there.
UNIT_FILES = ("terragrunt.hcl.json", TERRAGRUNT_FILE)
STACK_FILE = "terragrunt.stack.hcl"
STACK_DIRECTORY = ".terragrunt-stack"
VARIABLE_SUFFIXES = (".tfvars", ".tfvars.json")


class FileEntry(NamedTuple):
    """A file that the engine reads."""

    name: str
    path: str
    is_override: bool


class Listing(NamedTuple):
    """The names in a module's directory, by what the engine does with each.

    `files` has the ordinary files and then the override files, each in the engine's order.
    `hidden_by` gives the `.tofu` twin of each file that has one.
    """

    files: tuple[FileEntry, ...]
    hidden_by: Mapping[str, str]
    unread: tuple[str, ...]


# A repository has the same few names in each of its directories.
@lru_cache(maxsize=1024)
def split_name(name: str, engine: Engine = OPENTOFU) -> tuple[str, str] | None:
    """The stem and suffix of a file that `engine` reads."""
    if not name.startswith("."):
        for suffix in engine.suffixes:
            if name.endswith(suffix):
                return name.removesuffix(suffix), suffix
    return None


def is_read_unasked(name: str) -> bool:
    """Whether the engine or Terragrunt may read a file of this name by itself."""
    return split_name(name) is not None or name.endswith((*VARIABLE_SUFFIXES, ".hcl", ".hcl.json"))


def is_override(name: str, engine: Engine = OPENTOFU) -> bool:
    """The default engine is the one that reads every name that the other does."""
    # A walk asks this of every file in a repository, and few get past this test.
    if "override" not in name:
        return False
    parts = split_name(name, engine)
    if parts is None:
        return False
    stem, _ = parts
    return stem == "override" or stem.endswith("_override")


def is_nearly_override(name: str) -> bool:
    """An ordinary file whose author may have meant it as an override file."""
    parts = split_name(name)
    if parts is None or is_override(name):
        return False
    stem, _ = parts
    return re.search(_LIKE_OVERRIDE, stem.lower()) is not None


def is_near_miss(name: str) -> bool:
    """Whether the name alone suggests a failed attempt at an override file.

    `overrides.tf` and `override.json` do. `overrides.yaml` and `dns_override_policy.tf` do not.
    """
    parts = split_name(name)
    if parts is None:
        return has_override_stem(name)
    stem, _ = parts
    return not is_override(name) and re.search(_EDGED_WITH_OVERRIDE, stem.lower()) is not None


def has_override_stem(name: str) -> bool:
    """Whether the name is an override file's, or would be with the right suffix and case."""
    return re.fullmatch(_MISNAMED_OVERRIDE, name) is not None


def is_unit(names: Collection[str]) -> bool:
    """Whether a directory is a Terragrunt unit, and not a pattern for `terragrunt scaffold`."""
    return any(name in names for name in UNIT_FILES) and "boilerplate.yml" not in names


def is_root(names: Collection[str]) -> bool:
    """Whether a directory with these file names is a module, a Terragrunt unit or a stack."""
    return any(map(split_name, names)) or is_unit(names) or STACK_FILE in names


def is_local_source(source: str) -> bool:
    return source.startswith(("./", "../", ".\\", "..\\"))


def is_registry(source: str) -> bool:
    return re.fullmatch(_REGISTRY, source) is not None


def data_directory(workspace: Workspace, root: str) -> str:
    """Where `init` keeps its files."""
    return os.path.join(root, workspace.environment.get("TF_DATA_DIR") or DATA_DIRECTORY)


def source_directory(workspace: Workspace, caller: str, source: str) -> str:
    """The real path that a local source names.

    The engines join it to the caller's real directory, and only then resolve its links.
    """
    joined = os.path.join(workspace.real_path(caller), source.replace("\\", "/"))
    joined = os.path.normpath(joined)
    if "\0" in joined:
        return joined  # No such path can exist, and the system would refuse the question.
    return workspace.real_path(joined)


def module_directory(workspace: Workspace, path: str) -> str:
    """The one spelling of a directory that the user names. Raises `UsageError` if it is none."""
    if not workspace.exists(path):
        raise UsageError(f"{path}: no such directory")
    if not workspace.is_directory(path):
        raise UsageError(f"{path}: it is a file; give the module's directory")
    if not workspace.is_readable_directory(path):
        raise UsageError(f"{path}: permission denied")
    return shown_path(workspace.real_path(path))


def classify(directory: str, names: Collection[str], engine: Engine) -> Listing:
    """Sort out a module's files, as `engine` would."""
    files = []
    hidden_by = {}
    unread = []
    for name in sorted(names, key=os.fsencode):
        parts = split_name(name, engine)
        if parts is None:
            unread.append(name)
            continue
        stem, suffix = parts
        winner = next(twin for twin in _twins(stem, suffix, engine) if twin in names)
        if winner == name:
            files.append(FileEntry(name, join(directory, name), is_override(name, engine)))
        else:
            hidden_by[name] = winner
    # The sort is stable, so each of the two groups stays in byte order.
    files.sort(key=lambda file: file.is_override)
    return Listing(tuple(files), MappingProxyType(hidden_by), tuple(unread))


def _twins(stem: str, suffix: str, engine: Engine) -> list[str]:
    """The names that share a stem and a syntax. Each hides those after it."""
    is_json = suffix.endswith(".json")
    return [stem + other for other in engine.suffixes if other.endswith(".json") == is_json]


def engine_of_name(name: str) -> Engine:
    """OpenTofu for a file that only it reads, and else Terraform."""
    if split_name(name, OPENTOFU) and not split_name(name, TERRAFORM):
        return OPENTOFU
    return TERRAFORM


def named_engine(workspace: Workspace, option: str | None) -> Engine | None:
    """The engine that `--engine` or the environment asks for."""
    name = option or workspace.environment.get("TFOVERRIDE_ENGINE")
    if not name:
        return None
    if name not in ENGINES:
        raise UsageError(f"the engine must be {' or '.join(ENGINES)}, not `{name}`")
    return ENGINES[name]


def choose_engine(workspace: Workspace, directory: str, option: str | None) -> Engine:
    """The engine that is asked for, or else the one that the module's files suggest."""
    return named_engine(workspace, option) or suggested_engine(workspace, directory) or TERRAFORM


def suggested_engine(workspace: Workspace, directory: str) -> Engine | None:
    """The engine that the names of the files, a lock file or a version file point to."""
    names = workspace.file_names(directory)
    if OPENTOFU in map(engine_of_name, names):
        return OPENTOFU
    lock = _lock_file(workspace, directory)
    if _OPENTOFU_VERSION_FILE in names or b'provider "registry.opentofu.org/' in lock:
        return OPENTOFU
    if _TERRAFORM_VERSION_FILE in names or b'provider "registry.terraform.io/' in lock:
        return TERRAFORM
    return _engine_pinned_above(workspace, directory)


def _lock_file(workspace: Workspace, directory: str) -> bytes:
    try:
        return workspace.read(join(directory, LOCK_FILE))
    except Unreadable:
        return b""


def _engine_pinned_above(workspace: Workspace, directory: str) -> Engine | None:
    """Version managers take the nearest version file, which is often at the repository's top."""
    current = workspace.real_path(directory)
    top = workspace.top(current)
    while current != top and is_inside(current, top):
        current = os.path.dirname(current)
        if workspace.is_file(join(current, _OPENTOFU_VERSION_FILE)):
            return OPENTOFU
        if workspace.is_file(join(current, _TERRAFORM_VERSION_FILE)):
            return TERRAFORM
    return None


def walk_modules(
    workspace: Workspace, top: str, unreadable: list[OSError]
) -> Iterator[tuple[str, list[str]]]:
    """Each directory from `top` down that holds a module, a unit or a stack, with its file names.

    Links to directories are not followed, so a loop cannot trap the walk.
    """
    pending = [top]
    while pending:
        directory = pending.pop()
        try:
            entries = workspace.entries(directory)
        except OSError as problem:
            unreadable.append(problem)
            continue
        if CACHE_TAG in entries and directory != top:
            continue
        names = []
        below = []
        for name, kind in entries.items():
            if kind is not EntryKind.DIRECTORY:
                names.append(name)
            elif name not in SKIPPED_DIRECTORIES:
                below.append(join(directory, name))
        if is_root(names):
            yield directory, names
        pending.extend(sorted(below, reverse=True))
