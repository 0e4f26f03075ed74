"""What providers accept, from the output of `terraform providers schema -json`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from tfoverride.diagnostics import UsageError
from tfoverride.workspace.base import Unreadable, Workspace

Json: TypeAlias = Mapping[str, Any]

BUILT_IN = "builtin/terraform"
_MOST_BYTES = 512 << 20
_SECTIONS = {
    "resource": "resource_schemas",
    "data": "data_source_schemas",
    "ephemeral": "ephemeral_resource_schemas",
    "action": "action_schemas",
}
_OPTIONAL = {"type": "dynamic", "optional": True}
_BUILT_IN_SCHEMA = {
    "provider": {"block": {}},
    "resource_schemas": {
        "terraform_data": {
            "block": {
                "attributes": {
                    "id": {"type": "string", "computed": True},
                    "output": {"type": "dynamic", "computed": True},
                    "input": _OPTIONAL,
                    "triggers_replace": _OPTIONAL,
                }
            }
        }
    },
    "data_source_schemas": {
        "terraform_remote_state": {
            "block": {
                "attributes": {
                    "backend": {"type": "string", "required": True},
                    "outputs": {"type": "dynamic", "computed": True},
                    "workspace": {"type": "string", "optional": True},
                    "config": _OPTIONAL,
                    "defaults": _OPTIONAL,
                }
            }
        }
    },
}


def _objects(parent: Json, key: str) -> dict[str, Json]:
    """The members under `key`. A file of another shape is the user's mistake, not a crash."""
    found = parent.get(key) or {}
    if not isinstance(found, dict) or not all(isinstance(v, dict) for v in found.values()):
        raise UsageError(f"--schema: `{key}` is not as `providers schema -json` writes it")
    return found


class BodySchema:
    """The arguments and nested blocks of one block type. `nesting` is as in the schema file."""

    def __init__(self, holder: Json) -> None:
        block = holder.get("block")
        block = block if isinstance(block, dict) else {}
        self.nesting: str = holder.get("nesting_mode", "single")
        self.attributes = _objects(block, "attributes")
        self.block_types = _objects(block, "block_types")

    @classmethod
    def of_inputs(cls, names: Iterable[tuple[str, bool]]) -> BodySchema:
        """The schema of a module call, from each variable's name and whether it is required."""
        attributes = {name: {"type": "dynamic", "required": needed} for name, needed in names}
        return cls({"block": {"attributes": attributes}})

    def nested(self, name: str) -> BodySchema | None:
        return BodySchema(self.block_types[name]) if name in self.block_types else None

    @property
    def required(self) -> list[str]:
        return [name for name, facts in self.attributes.items() if facts.get("required")]

    def is_sensitive(self, name: str) -> bool:
        """Whether the attribute, or one nested in it, is sensitive."""
        return _is_sensitive(self.attributes.get(name, {}))

    def takes_blocks(self, name: str) -> bool:
        """Whether `name { }` is accepted: as a block type, or for a list or set of objects."""
        match self.attributes.get(name, {}).get("type"):
            case ["list" | "set", ["object", *_]]:
                return True
        return name in self.block_types


def _is_sensitive(attribute: Json) -> bool:
    nested = attribute.get("nested_type")
    inner = _objects(nested, "attributes").values() if isinstance(nested, dict) else ()
    return bool(attribute.get("sensitive")) or any(map(_is_sensitive, inner))


class Schemas:
    """Providers by `NAMESPACE/NAME`. The host is left out, as the engines' registries differ."""

    def __init__(self, providers: Mapping[str, Json] | None = None) -> None:
        named = {short_source(source): found for source, found in (providers or {}).items()}
        self._providers: dict[str, Json] = {BUILT_IN: _BUILT_IN_SCHEMA, **named}
        self.is_given = providers is not None
        self._bodies: dict[tuple[str, str, str], BodySchema | None] = {}

    @classmethod
    def load(cls, workspace: Workspace, path: str) -> Schemas:
        import json

        try:
            document = json.loads(workspace.read(path, _MOST_BYTES))
        except Unreadable as cause:
            raise UsageError(f"--schema {path}: {cause}") from None
        except (ValueError, RecursionError) as problem:
            raise UsageError(f"--schema {path}: not JSON: {problem}") from None
        if not isinstance(document, dict) or "format_version" not in document:
            raise UsageError(f"--schema {path}: not the output of `providers schema -json`")
        return cls(_objects(document, "provider_schemas"))

    def find(self, source: str, block_type: str, name: str) -> BodySchema | None:
        key = (source, block_type, name)
        if key not in self._bodies:
            provider = self._providers.get(short_source(source), {})
            section = provider if block_type == "provider" else provider.get(_SECTIONS[block_type])
            wanted = "provider" if block_type == "provider" else name
            holder = section.get(wanted) if isinstance(section, dict) else None
            self._bodies[key] = BodySchema(holder) if isinstance(holder, dict) else None
        return self._bodies[key]


def short_source(source: str) -> str:
    parts = source.lower().split("/")
    return "/".join(parts[-2:] if len(parts) > 1 else ["hashicorp", *parts])
