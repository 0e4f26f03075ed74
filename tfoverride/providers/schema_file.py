"""Reads the output of `terraform providers schema -json`, which `--schema` names."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias

from tfoverride.errors import UsageError
from tfoverride.providers.addresses import short_source
from tfoverride.providers.model import Attribute, BodySchema, Nesting
from tfoverride.records import replace
from tfoverride.values.types import ANY, list_of, map_of, object_of, set_of, type_from_json
from tfoverride.workspace.base import Unreadable, Workspace

_Json: TypeAlias = Mapping[str, Any]

_MOST_BYTES = 512 << 20
_SECTIONS = {
    "resource": "resource_schemas",
    "data": "data_source_schemas",
    "ephemeral": "ephemeral_resource_schemas",
    "action": "action_schemas",
}
_COLLECTION_OF = {Nesting.LIST: list_of, Nesting.SET: set_of, Nesting.MAP: map_of}
_USE_BOTH_SDKS = ("hashicorp/aws", "hashicorp/azurerm", "hashicorp/google", "hashicorp/kubernetes")


class SchemaFile:
    """A parsed schema file. It has thousands of types, so each is converted only on demand."""

    def __init__(self, name: str, content: bytes) -> None:
        # Imported late, since most runs have no `--schema`.
        import json

        try:
            document = json.loads(content)
        except (ValueError, RecursionError) as problem:
            raise UsageError(f"{name}: not JSON: {problem}") from None
        if not isinstance(document, dict) or "format_version" not in document:
            raise UsageError(f"{name}: not the output of `providers schema -json`")
        providers = _members(document, "provider_schemas")
        self._providers = {short_source(source): found for source, found in providers.items()}
        self.find = cache(self._find)

    @classmethod
    def load(cls, workspace: Workspace, path: str, named_by: str = "--schema") -> SchemaFile:
        """`named_by` is the option or the setting that gives the path, for messages."""
        name = f"{named_by} {path}"
        try:
            content = workspace.read_input(path, _MOST_BYTES)
        except Unreadable as cause:
            raise UsageError(f"{name}: {cause}") from None
        return cls(name, content)

    def has_provider(self, source: str) -> bool:
        return short_source(source) in self._providers

    def types(self, source: str) -> list[tuple[str, str]]:
        """The block type and the name of each resource, data source and so on of a provider."""
        provider = self._providers[short_source(source)]
        found = []
        for block_type, section in _SECTIONS.items():
            found += [(block_type, name) for name in _members(provider, section)]
        return found

    def _find(self, source: str, block_type: str, name: str) -> BodySchema | None:
        provider = self._providers[short_source(source)]
        if block_type == "provider":
            holder = provider.get("provider")
        else:
            holder = _members(provider, _SECTIONS[block_type]).get(name)
        if not isinstance(holder, dict):
            return None
        try:
            schema = _body(holder)
        except RecursionError:
            raise UsageError(f"--schema: `{name}` nests too deeply") from None
        return replace(schema, has_hidden_defaults=_is_of_older_sdk(source, block_type, schema))


def _is_of_older_sdk(source: str, block_type: str, schema: BodySchema) -> bool:
    """A schema does not say so, but the older SDK adds an `id` that is optional and computed."""
    id = schema.attributes.get("id")
    if id is None:
        return False
    # A data source may declare an `id` of its own, and then nothing tells the two SDKs apart.
    if block_type == "data" and short_source(source) in _USE_BOTH_SDKS:
        return True
    return id.is_optional and id.is_computed


def _malformed(key: str) -> UsageError:
    return UsageError(f"--schema: `{key}` is not as `providers schema -json` writes it")


def _members(parent: _Json, key: str) -> dict[str, _Json]:
    """The objects under `key`. A file of another shape is the user's mistake, not a crash."""
    found = parent.get(key) or {}
    if not isinstance(found, dict) or not all(isinstance(each, dict) for each in found.values()):
        raise _malformed(key)
    return found


def _body(holder: _Json) -> BodySchema:
    block = holder.get("block")
    if not isinstance(block, dict):
        block = {}
    block_types = {name: _body(inner) for name, inner in _members(block, "block_types").items()}
    return BodySchema(_attributes(block), block_types, _nesting(holder))


def _nesting(holder: _Json) -> Nesting:
    try:
        return Nesting(holder.get("nesting_mode", Nesting.SINGLE))
    except ValueError:
        raise _malformed("nesting_mode") from None


def _attributes(parent: _Json) -> dict[str, Attribute]:
    return {name: _attribute(facts) for name, facts in _members(parent, "attributes").items()}


def _attribute(facts: _Json) -> Attribute:
    flagged = Attribute(
        is_required=bool(facts.get("required")),
        is_optional=bool(facts.get("optional")),
        is_computed=bool(facts.get("computed")),
        is_sensitive=bool(facts.get("sensitive")),
        is_write_only=bool(facts.get("write_only")),
    )
    nested_type = facts.get("nested_type")
    if isinstance(nested_type, dict):
        return _with_parts(flagged, nested_type)
    try:
        type = type_from_json(facts.get("type"))
    except ValueError:
        type = ANY
    takes_blocks = type.kind in ("list", "set") and type.element.kind == "object"
    is_set = takes_blocks and type.kind == "set"
    return replace(flagged, type=type, takes_blocks=takes_blocks, is_set=is_set)


def _with_parts(attribute: Attribute, nested_type: _Json) -> Attribute:
    """Completes an attribute that is made of attributes with flags of their own."""
    parts = _attributes(nested_type)
    optional = [name for name, part in parts.items() if not part.is_required]
    type = object_of({name: part.type for name, part in parts.items()}, optional)
    nesting = _nesting(nested_type)
    if nesting in _COLLECTION_OF:
        type = _COLLECTION_OF[nesting](type)
    return replace(
        attribute,
        type=type,
        has_sensitive_parts=any(p.is_sensitive or p.has_sensitive_parts for p in parts.values()),
        has_computed_parts=any(p.is_computed or p.has_computed_parts for p in parts.values()),
    )
