"""The one place to ask what a provider accepts. `--schema` beats the built-in index."""

from __future__ import annotations

from functools import cache

from tfoverride.providers import index
from tfoverride.providers.addresses import BUILT_IN, short_source
from tfoverride.providers.lock_file import LockFile
from tfoverride.providers.model import Attribute, BodySchema, SchemaOrigin
from tfoverride.providers.schema_file import SchemaFile
from tfoverride.providers.versions import allows, allows_major
from tfoverride.values.types import STRING
from tfoverride.workspace.base import Workspace

_BUILT_IN_TYPES = {
    ("resource", "terraform_data"): {
        "id": Attribute(STRING, is_computed=True),
        "output": Attribute(is_computed=True),
        "input": Attribute(is_optional=True),
        "triggers_replace": Attribute(is_optional=True),
    },
    ("data", "terraform_remote_state"): {
        "backend": Attribute(STRING, is_required=True),
        "outputs": Attribute(is_computed=True),
        "workspace": Attribute(STRING, is_optional=True),
        "config": Attribute(is_optional=True),
        "defaults": Attribute(is_optional=True),
    },
}


class Schemas:
    """The schemas of all providers. The lock file says which versions are in use."""

    def __init__(self, given: SchemaFile | None = None, lock_file: LockFile | None = None) -> None:
        self._given = given
        self._locked = cache(lock_file.versions) if lock_file else None

    @classmethod
    def load(cls, workspace: Workspace, path: str) -> Schemas:
        """With the `--schema` file at `path`."""
        return cls(SchemaFile.load(workspace, path))

    def with_lock_file(self, workspace: Workspace, path: str) -> Schemas:
        """For a root module and all that it calls, which share the root's lock file."""
        return Schemas(self._given, LockFile(workspace, path))

    @property
    def is_given(self) -> bool:
        return self._given is not None

    def find(
        self, source: str, block_type: str, name: str, constraint: str | None = None
    ) -> BodySchema | None:
        """The schema of a `provider` block, or of a type of resource, data source and so on.

        `constraint` is the `version` that the module requires of the provider.
        """
        if self._given and self._given.has_provider(source):
            return self._given.find(source, block_type, name)
        if short_source(source) == BUILT_IN:
            return _built_in(block_type, name)
        origin = self._index_origin(source, constraint)
        return index.find(source, block_type, name, origin) if origin else None

    def other_major(self, source: str, constraint: str | None = None) -> str | None:
        """The version that the index describes, if another major version is in use."""
        is_other = self._index_origin(source, constraint) is SchemaOrigin.INDEX_OF_OTHER_MAJOR
        return index.indexed_version(source) if is_other else None

    def _index_origin(self, source: str, constraint: str | None) -> SchemaOrigin | None:
        indexed = index.indexed_version(source)
        if indexed is None:
            return None
        locked = self._locked(source) if self._locked else frozenset()
        return _origin(indexed, locked, constraint)


@cache
def _origin(indexed: str, locked: frozenset[str], constraint: str | None) -> SchemaOrigin:
    """How the version in the index relates to the one in use."""
    major = _major(indexed)
    if constraint and not allows_major(constraint, int(major)):
        return SchemaOrigin.INDEX_OF_OTHER_MAJOR
    if any(_major(version) != major for version in locked):
        return SchemaOrigin.INDEX_OF_OTHER_MAJOR
    # A locked version that the module no longer allows is about to be replaced.
    if locked == {indexed} and (not constraint or allows(constraint, indexed)):
        return SchemaOrigin.INDEX_OF_LOCKED_VERSION
    return SchemaOrigin.INDEX


def _major(version: str) -> str:
    return version.partition(".")[0]


def _built_in(block_type: str, name: str) -> BodySchema | None:
    if block_type == "provider":
        return BodySchema({}, {})
    attributes = _BUILT_IN_TYPES.get((block_type, name))
    if attributes is None:
        return None
    return BodySchema(attributes, {})
