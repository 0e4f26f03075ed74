"""The blocks and arguments that each engine itself knows, as data."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from tfoverride.engines import OPENTOFU, TERRAFORM


class Form(Enum):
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


class Shape(NamedTuple):
    """One type of block.

    With `rest`, other names are allowed and belong to a provider, a module or the user; they
    may be blocks if the shape `nests`. A shape that `merges` is merged setting by setting, not
    replaced whole. `refused` gives the engine's words for `name =` or `name {` that it rejects.
    """

    arguments: Mapping[str, Form] = {}
    blocks: Mapping[str, Shape] = {}
    labels: int = 0
    rest: Form | None = None
    nests: bool = False
    merges: bool = False
    once: bool = False
    required: tuple[str, ...] = ()
    refused: Mapping[str, str] = {}


def _each(form: Form, names: str) -> dict[str, Form]:
    return dict.fromkeys(names.split(), form)


def _reserved(where: str, *spellings: str) -> dict[str, str]:
    words = {"=": "argument", "{": "block type"}
    return {name: f"Reserved {words[name[-1]]} name in {where} block" for name in spellings}


_NESTED: dict[str, Shape] = {}
PROVIDER_BODY = Shape(blocks=_NESTED, rest=Form.EXPRESSION, nests=True)
_NESTED["dynamic"] = Shape(
    {"for_each": Form.EXPRESSION, "labels": Form.EXPRESSION, "iterator": Form.REFERENCE},
    {"content": PROVIDER_BODY},
    labels=1,
    required=("for_each",),
)
ESCAPE = "_"

_VALUES = Shape(rest=Form.EXPRESSION)
_OPEN = Shape(rest=Form.EXPRESSION, nests=True)
_MERGED_BODY = PROVIDER_BODY._replace(merges=True, once=True)
_REPETITION = _each(Form.EXPRESSION, "count for_each")
_META = {**_REPETITION, "provider": Form.PROVIDER, "depends_on": Form.REFERENCES}
_CONDITION = Shape(
    _each(Form.EXPRESSION, "condition error_message"), required=("condition", "error_message")
)
_CONNECTION = _VALUES._replace(once=True)
_PROVISIONER = Shape(
    _each(Form.REFERENCE, "when on_failure"),
    {"connection": _CONNECTION, ESCAPE: _OPEN},
    labels=1,
    rest=Form.EXPRESSION,
    nests=True,
)
_LIFECYCLE = {
    **_each(Form.FLAG, "create_before_destroy prevent_destroy"),
    "ignore_changes": Form.REFERENCES_OR_ALL,
    "replace_triggered_by": Form.TRIGGERS,
}


def _resource(type: str, lifecycle: Mapping[str, Form], **lifecycle_blocks: Shape) -> Shape:
    conditions = {"precondition": _CONDITION, "postcondition": _CONDITION, **lifecycle_blocks}
    misplaced = f"Invalid {type} resource lifecycle argument"
    refused = {f"{name} =": misplaced for name in _LIFECYCLE if name not in lifecycle}
    blocks = {
        **_NESTED,
        ESCAPE: _MERGED_BODY,
        "lifecycle": Shape(lifecycle, conditions, merges=True, once=True, refused=refused),
    }
    if type == "resource":
        blocks |= {"connection": _CONNECTION, "provisioner": _PROVISIONER}
    return Shape(_META, blocks, 2, Form.EXPRESSION, nests=True, refused=_reserved(type, "locals {"))


def _changed(shape: Shape, arguments: Mapping[str, Form] = {}, **blocks: Shape) -> Shape:
    """`shape` with more names, which it then no longer refuses."""
    added = {*arguments, *blocks}
    return shape._replace(
        arguments={**shape.arguments, **arguments},
        blocks={**shape.blocks, **blocks},
        refused={name: why for name, why in shape.refused.items() if name[:-2] not in added},
    )


_DESCRIBED = {
    **_each(Form.TEXT, "description deprecated"),
    **_each(Form.FLAG, "sensitive ephemeral"),
}
_VARIABLE = Shape(
    {**_DESCRIBED, "default": Form.CONSTANT, "type": Form.TYPE, "nullable": Form.FLAG},
    {"validation": _CONDITION},
    labels=1,
)
_OUTPUT = Shape(
    {**_DESCRIBED, "value": Form.EXPRESSION, "depends_on": Form.REFERENCES},
    {"precondition": _CONDITION},
    labels=1,
    required=("value",),
    refused={"postcondition {": "Postconditions are not allowed"},
)
_MODULE = Shape(
    {
        **_REPETITION,
        **_each(Form.EXPRESSION, "source version"),
        "depends_on": Form.REFERENCES,
        "providers": Form.PROVIDERS,
    },
    {ESCAPE: _VALUES._replace(merges=True, once=True)},
    labels=1,
    rest=Form.EXPRESSION,
    required=("source",),
    refused=_reserved("module", "lifecycle {", "locals {", "provider {"),
)
_PROVIDER = Shape(
    {"alias": Form.TEXT, "version": Form.VERSION},
    {**_NESTED, ESCAPE: _MERGED_BODY},
    labels=1,
    rest=Form.EXPRESSION,
    nests=True,
    refused=_reserved(
        "provider", "count =", "for_each =", "depends_on =", "source =", "lifecycle {", "locals {"
    ),
)


def _settings(backend_strings: Form) -> Shape:
    state = Shape(rest=backend_strings, nests=True)
    return Shape(
        {"required_version": Form.VERSION, "language": Form.REFERENCE},
        {
            "backend": state._replace(labels=1),
            "cloud": _changed(state, workspaces=state._replace(nests=False)),
            "required_providers": Shape(rest=Form.REQUIREMENT, merges=True),
            "provider_meta": Shape(labels=1, rest=Form.CONSTANT),
        },
        refused={"experiments =": "Module uses experimental features"},
    )


def _file(data: Shape, **blocks: Shape) -> Shape:
    ends = _each(Form.TRIGGERS, "from to")
    return Shape(
        blocks={
            "data": data,
            "locals": _VALUES,
            "moved": Shape(ends, required=("from", "to")),
            "removed": Shape({"from": Form.TRIGGERS}, rest=Form.EXPRESSION, nests=True),
            "import": Shape({"to": Form.TRIGGERS}, rest=Form.EXPRESSION, required=("to",)),
            "check": Shape(blocks={"data": data, "assert": _CONDITION}, labels=1),
            **blocks,
        },
        refused={"required_providers {": "Invalid required_providers block"},
    )


def _terraform() -> Shape:
    trigger = Shape(
        {"events": Form.REFERENCES, "actions": Form.TRIGGERS, "condition": Form.EXPRESSION}
    )
    return _file(
        _resource("data", {}),
        resource=_resource("resource", _LIFECYCLE, action_trigger=trigger),
        ephemeral=_resource("ephemeral", {}),
        action=Shape({**_REPETITION, "provider": Form.PROVIDER}, {"config": _MERGED_BODY}, 2),
        variable=_changed(_VARIABLE, {"const": Form.FLAG}),
        output=_changed(_OUTPUT, {"type": Form.TYPE}),
        module=_changed(_MODULE, {"ignore_nested_deprecations": Form.FLAG}),
        provider=_PROVIDER,
        terraform=_settings(Form.CONSTANT),
    )


def _encryption() -> Shape:
    fallbacks: dict[str, Shape] = {}
    fallbacks["fallback"] = Shape({"method": Form.REFERENCE}, fallbacks, once=True)
    target = fallbacks["fallback"]._replace(merges=True)
    enforceable = _changed(target, {"enforced": Form.FLAG})
    named = Shape(labels=2, rest=Form.EXPRESSION, nests=True, merges=True)
    sources = {"default": target, "remote_state_data_source": target._replace(labels=1, once=False)}
    return Shape(
        blocks={
            "key_provider": named,
            "method": named,
            "state": enforceable,
            "plan": enforceable,
            "remote_state_data_sources": Shape(blocks=sources, merges=True, once=True),
        },
        merges=True,
    )


def _opentofu() -> Shape:
    enabled = {"enabled": Form.EXPRESSION}
    ephemeral = _resource("ephemeral", enabled)
    misplaced = "Invalid configuration block for ephemeral resource"
    refused = {**ephemeral.refused, "connection {": misplaced, "provisioner {": misplaced}
    return _file(
        _resource("data", enabled),
        resource=_resource("resource", _LIFECYCLE | enabled),
        ephemeral=ephemeral._replace(refused=refused),
        variable=_VARIABLE,
        output=_OUTPUT,
        module=_changed(_MODULE, lifecycle=Shape(enabled, merges=True, once=True)),
        provider=_changed(_PROVIDER, {"for_each": Form.EXPRESSION}),
        terraform=_changed(_settings(Form.EXPRESSION), encryption=_encryption()),
    )


GRAMMARS = {TERRAFORM: _terraform(), OPENTOFU: _opentofu()}
VARIABLE_FILE = Shape(rest=Form.CONSTANT)
