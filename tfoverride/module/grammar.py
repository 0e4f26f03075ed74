"""The blocks and arguments that each engine itself knows, as data."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from tfoverride.engines import OPENTOFU, TERRAFORM


class ArgumentKind(Enum):
    """What an argument must look like. In JSON it also decides what a string means."""

    EXPRESSION = auto()
    CONSTANT = auto()
    TEXT = auto()
    FLAG = auto()
    VERSION = auto()
    TYPE = auto()
    REFERENCE = auto()
    REFERENCES = auto()
    REFERENCES_OR_ALL = auto()
    TRIGGERS = auto()
    PROVIDER = auto()
    PROVIDERS = auto()
    REQUIREMENT = auto()


class BlockSchema(NamedTuple):
    """One type of block.

    With `rest`, other names are allowed and belong to a provider, a module or the user; they
    may be blocks if the shape `nests`. A shape that `merges` is merged setting by setting, not
    replaced whole. `refused` gives the engine's words for `name =` or `name {` that it rejects.
    """

    arguments: Mapping[str, ArgumentKind] = {}
    blocks: Mapping[str, BlockSchema] = {}
    labels: int = 0
    rest: ArgumentKind | None = None
    nests: bool = False
    merges: bool = False
    once: bool = False
    required: tuple[str, ...] = ()
    refused: Mapping[str, str] = {}


def _each(kind: ArgumentKind, names: str) -> dict[str, ArgumentKind]:
    return dict.fromkeys(names.split(), kind)


def _reserved(where: str, *spellings: str) -> dict[str, str]:
    words = {"=": "argument", "{": "block type"}
    return {name: f"Reserved {words[name[-1]]} name in {where} block" for name in spellings}


_NESTED: dict[str, BlockSchema] = {}
PROVIDER_BODY = BlockSchema(blocks=_NESTED, rest=ArgumentKind.EXPRESSION, nests=True)
_NESTED["dynamic"] = BlockSchema(
    {
        "for_each": ArgumentKind.EXPRESSION,
        "labels": ArgumentKind.EXPRESSION,
        "iterator": ArgumentKind.REFERENCE,
    },
    {"content": PROVIDER_BODY},
    labels=1,
    required=("for_each",),
)
ESCAPE = "_"

_VALUES = BlockSchema(rest=ArgumentKind.EXPRESSION)
_OPEN = BlockSchema(rest=ArgumentKind.EXPRESSION, nests=True)
_MERGED_BODY = PROVIDER_BODY._replace(merges=True, once=True)
_REPETITION = _each(ArgumentKind.EXPRESSION, "count for_each")
_META = {**_REPETITION, "provider": ArgumentKind.PROVIDER, "depends_on": ArgumentKind.REFERENCES}
_CONDITION = BlockSchema(
    _each(ArgumentKind.EXPRESSION, "condition error_message"),
    required=("condition", "error_message"),
)
_CONNECTION = _VALUES._replace(once=True)
_PROVISIONER = BlockSchema(
    _each(ArgumentKind.REFERENCE, "when on_failure"),
    {"connection": _CONNECTION, ESCAPE: _OPEN},
    labels=1,
    rest=ArgumentKind.EXPRESSION,
    nests=True,
)
_LIFECYCLE = {
    **_each(ArgumentKind.FLAG, "create_before_destroy prevent_destroy"),
    "ignore_changes": ArgumentKind.REFERENCES_OR_ALL,
    "replace_triggered_by": ArgumentKind.TRIGGERS,
}


def _resource(
    type: str, lifecycle: Mapping[str, ArgumentKind], **lifecycle_blocks: BlockSchema
) -> BlockSchema:
    conditions = {"precondition": _CONDITION, "postcondition": _CONDITION, **lifecycle_blocks}
    misplaced = f"Invalid {type} resource lifecycle argument"
    refused = {f"{name} =": misplaced for name in _LIFECYCLE if name not in lifecycle}
    blocks = {
        **_NESTED,
        ESCAPE: _MERGED_BODY,
        "lifecycle": BlockSchema(lifecycle, conditions, merges=True, once=True, refused=refused),
    }
    if type == "resource":
        blocks |= {"connection": _CONNECTION, "provisioner": _PROVISIONER}
    return BlockSchema(
        _META, blocks, 2, ArgumentKind.EXPRESSION, nests=True, refused=_reserved(type, "locals {")
    )


def _changed(
    grammar: BlockSchema, arguments: Mapping[str, ArgumentKind] = {}, **blocks: BlockSchema
) -> BlockSchema:
    """`shape` with more names, which it then no longer refuses."""
    added = {*arguments, *blocks}
    return grammar._replace(
        arguments={**grammar.arguments, **arguments},
        blocks={**grammar.blocks, **blocks},
        refused={name: why for name, why in grammar.refused.items() if name[:-2] not in added},
    )


_DESCRIBED = {
    **_each(ArgumentKind.TEXT, "description deprecated"),
    **_each(ArgumentKind.FLAG, "sensitive ephemeral"),
}
_VARIABLE = BlockSchema(
    {
        **_DESCRIBED,
        "default": ArgumentKind.CONSTANT,
        "type": ArgumentKind.TYPE,
        "nullable": ArgumentKind.FLAG,
    },
    {"validation": _CONDITION},
    labels=1,
)
_OUTPUT = BlockSchema(
    {**_DESCRIBED, "value": ArgumentKind.EXPRESSION, "depends_on": ArgumentKind.REFERENCES},
    {"precondition": _CONDITION},
    labels=1,
    required=("value",),
    refused={"postcondition {": "Postconditions are not allowed"},
)
_MODULE = BlockSchema(
    {
        **_REPETITION,
        **_each(ArgumentKind.EXPRESSION, "source version"),
        "depends_on": ArgumentKind.REFERENCES,
        "providers": ArgumentKind.PROVIDERS,
    },
    {ESCAPE: _VALUES._replace(merges=True, once=True)},
    labels=1,
    rest=ArgumentKind.EXPRESSION,
    required=("source",),
    refused=_reserved("module", "lifecycle {", "locals {", "provider {"),
)
_PROVIDER = BlockSchema(
    {"alias": ArgumentKind.TEXT, "version": ArgumentKind.VERSION},
    {**_NESTED, ESCAPE: _MERGED_BODY},
    labels=1,
    rest=ArgumentKind.EXPRESSION,
    nests=True,
    refused=_reserved(
        "provider", "count =", "for_each =", "depends_on =", "source =", "lifecycle {", "locals {"
    ),
)


def _settings(backend_strings: ArgumentKind) -> BlockSchema:
    state = BlockSchema(rest=backend_strings, nests=True)
    return BlockSchema(
        {"required_version": ArgumentKind.VERSION, "language": ArgumentKind.REFERENCE},
        {
            "backend": state._replace(labels=1),
            "cloud": _changed(state, workspaces=state._replace(nests=False)),
            "required_providers": BlockSchema(rest=ArgumentKind.REQUIREMENT, merges=True),
            "provider_meta": BlockSchema(labels=1, rest=ArgumentKind.CONSTANT),
        },
        refused={"experiments =": "Module uses experimental features"},
    )


def _file(data: BlockSchema, **blocks: BlockSchema) -> BlockSchema:
    ends = _each(ArgumentKind.TRIGGERS, "from to")
    return BlockSchema(
        blocks={
            "data": data,
            "locals": _VALUES,
            "moved": BlockSchema(ends, required=("from", "to")),
            "removed": BlockSchema(
                {"from": ArgumentKind.TRIGGERS}, rest=ArgumentKind.EXPRESSION, nests=True
            ),
            "import": BlockSchema(
                {"to": ArgumentKind.TRIGGERS}, rest=ArgumentKind.EXPRESSION, required=("to",)
            ),
            "check": BlockSchema(blocks={"data": data, "assert": _CONDITION}, labels=1),
            **blocks,
        },
        refused={"required_providers {": "Invalid required_providers block"},
    )


def _terraform() -> BlockSchema:
    trigger = BlockSchema(
        {
            "events": ArgumentKind.REFERENCES,
            "actions": ArgumentKind.TRIGGERS,
            "condition": ArgumentKind.EXPRESSION,
        }
    )
    return _file(
        _resource("data", {}),
        resource=_resource("resource", _LIFECYCLE, action_trigger=trigger),
        ephemeral=_resource("ephemeral", {}),
        action=BlockSchema(
            {**_REPETITION, "provider": ArgumentKind.PROVIDER}, {"config": _MERGED_BODY}, 2
        ),
        variable=_changed(_VARIABLE, {"const": ArgumentKind.FLAG}),
        output=_changed(_OUTPUT, {"type": ArgumentKind.TYPE}),
        module=_changed(_MODULE, {"ignore_nested_deprecations": ArgumentKind.FLAG}),
        provider=_PROVIDER,
        terraform=_settings(ArgumentKind.CONSTANT),
    )


def _encryption() -> BlockSchema:
    fallbacks: dict[str, BlockSchema] = {}
    fallbacks["fallback"] = BlockSchema({"method": ArgumentKind.REFERENCE}, fallbacks, once=True)
    target = fallbacks["fallback"]._replace(merges=True)
    enforceable = _changed(target, {"enforced": ArgumentKind.FLAG})
    named = BlockSchema(labels=2, rest=ArgumentKind.EXPRESSION, nests=True, merges=True)
    sources = {"default": target, "remote_state_data_source": target._replace(labels=1, once=False)}
    return BlockSchema(
        blocks={
            "key_provider": named,
            "method": named,
            "state": enforceable,
            "plan": enforceable,
            "remote_state_data_sources": BlockSchema(blocks=sources, merges=True, once=True),
        },
        merges=True,
    )


def _opentofu() -> BlockSchema:
    enabled = {"enabled": ArgumentKind.EXPRESSION}
    ephemeral = _resource("ephemeral", enabled)
    misplaced = "Invalid configuration block for ephemeral resource"
    refused = {**ephemeral.refused, "connection {": misplaced, "provisioner {": misplaced}
    return _file(
        _resource("data", enabled),
        resource=_resource("resource", _LIFECYCLE | enabled),
        ephemeral=ephemeral._replace(refused=refused),
        variable=_VARIABLE,
        output=_OUTPUT,
        module=_changed(_MODULE, lifecycle=BlockSchema(enabled, merges=True, once=True)),
        provider=_changed(_PROVIDER, {"for_each": ArgumentKind.EXPRESSION}),
        terraform=_changed(_settings(ArgumentKind.EXPRESSION), encryption=_encryption()),
    )


GRAMMARS = {TERRAFORM: _terraform(), OPENTOFU: _opentofu()}
VARIABLE_FILE = BlockSchema(rest=ArgumentKind.CONSTANT)
