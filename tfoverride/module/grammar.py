"""The blocks and arguments that each engine itself knows, as data.

Names that an engine added after the version that we run were read in its source, and are marked.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum, auto

from tfoverride.engines import OPENTOFU, TERRAFORM
from tfoverride.records import Record, replace


class ArgumentKind(StrEnum):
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


class BlockSchema(Record):
    """The grammar of one type of block, or of a whole file."""

    arguments: Mapping[str, ArgumentKind] = {}
    blocks: Mapping[str, BlockSchema] = {}
    labels: int = 0
    # If set, other names are allowed. They belong to a provider, a module or the user.
    rest: ArgumentKind | None = None
    # Those other names may be blocks.
    nests: bool = False
    # An override merges it setting by setting, and does not replace it whole.
    merges: bool = False
    # Its parent may hold only one.
    once: bool = False
    required: tuple[str, ...] = ()
    # Names that the engine knows and rejects here, with its words for that.
    refused_arguments: Mapping[str, str] = {}
    refused_blocks: Mapping[str, str] = {}

    @property
    def names(self) -> list[str]:
        return [*self.arguments, *self.blocks]

    def kind_of(self, name: str) -> ArgumentKind:
        """An argument that the grammar does not allow counts as data, and is never evaluated."""
        return self.arguments.get(name) or self.rest or ArgumentKind.CONSTANT


def _each(kind: ArgumentKind, *names: str) -> dict[str, ArgumentKind]:
    return dict.fromkeys(names, kind)


def _reserved_blocks(parent: str, *names: str) -> dict[str, str]:
    return dict.fromkeys(names, f"Reserved block type name in {parent} block")


def _extended(
    grammar: BlockSchema, arguments: Mapping[str, ArgumentKind] = {}, **blocks: BlockSchema
) -> BlockSchema:
    """`grammar` with more names, which it then no longer refuses."""
    return replace(
        grammar,
        arguments={**grammar.arguments, **arguments},
        blocks={**grammar.blocks, **blocks},
        refused_arguments=_without(grammar.refused_arguments, arguments),
        refused_blocks=_without(grammar.refused_blocks, blocks),
    )


def _without(refused: Mapping[str, str], allowed: Mapping[str, object]) -> dict[str, str]:
    return {name: words for name, words in refused.items() if name not in allowed}


# A provider's body and a `dynamic` block hold each other, so the table is filled in two steps.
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
# The block in which a name is the provider's even if a meta-argument has it too.
ESCAPE = "_"

_VALUES = BlockSchema(rest=ArgumentKind.EXPRESSION)
_OPEN = BlockSchema(rest=ArgumentKind.EXPRESSION, nests=True)
_MERGED_BODY = replace(PROVIDER_BODY, merges=True, once=True)
_REPETITION = _each(ArgumentKind.EXPRESSION, "count", "for_each")
_META = {**_REPETITION, "provider": ArgumentKind.PROVIDER, "depends_on": ArgumentKind.REFERENCES}
_CONDITION = BlockSchema(
    _each(ArgumentKind.EXPRESSION, "condition", "error_message"),
    required=("condition", "error_message"),
)
_CONNECTION = replace(_VALUES, once=True)
_PROVISIONER = BlockSchema(
    _each(ArgumentKind.REFERENCE, "when", "on_failure"),
    {"connection": _CONNECTION, ESCAPE: _OPEN},
    labels=1,
    rest=ArgumentKind.EXPRESSION,
    nests=True,
)
_LIFECYCLE = {
    "create_before_destroy": ArgumentKind.FLAG,
    "prevent_destroy": ArgumentKind.FLAG,
    "ignore_changes": ArgumentKind.REFERENCES_OR_ALL,
    "replace_triggered_by": ArgumentKind.TRIGGERS,
    "destroy": ArgumentKind.FLAG,  # Terraform 1.16 and OpenTofu 1.12.
}


def _resource(
    type: str, lifecycle: Mapping[str, ArgumentKind], **lifecycle_blocks: BlockSchema
) -> BlockSchema:
    misplaced = f"Invalid {type} resource lifecycle argument"
    blocks = {
        **_NESTED,
        ESCAPE: _MERGED_BODY,
        "lifecycle": BlockSchema(
            lifecycle,
            {"precondition": _CONDITION, "postcondition": _CONDITION, **lifecycle_blocks},
            merges=True,
            once=True,
            refused_arguments={name: misplaced for name in _LIFECYCLE if name not in lifecycle},
        ),
    }
    if type == "resource":
        blocks |= {"connection": _CONNECTION, "provisioner": _PROVISIONER}
    return BlockSchema(
        _META,
        blocks,
        labels=2,
        rest=ArgumentKind.EXPRESSION,
        nests=True,
        refused_blocks=_reserved_blocks(type, "locals"),
    )


_DESCRIBED = {
    **_each(ArgumentKind.TEXT, "description", "deprecated"),
    **_each(ArgumentKind.FLAG, "sensitive", "ephemeral"),
}
_VARIABLE = BlockSchema(
    {
        **_DESCRIBED,
        "default": ArgumentKind.CONSTANT,
        "type": ArgumentKind.TYPE,
        "nullable": ArgumentKind.FLAG,
        "const": ArgumentKind.FLAG,  # In OpenTofu from 1.12.
    },
    {"validation": _CONDITION},
    labels=1,
)
_OUTPUT = BlockSchema(
    {**_DESCRIBED, "value": ArgumentKind.EXPRESSION, "depends_on": ArgumentKind.REFERENCES},
    {"precondition": _CONDITION},
    labels=1,
    required=("value",),
    refused_blocks={"postcondition": "Postconditions are not allowed"},
)
_MODULE = BlockSchema(
    {
        **_REPETITION,
        **_each(ArgumentKind.EXPRESSION, "source", "version"),
        "depends_on": ArgumentKind.REFERENCES,
        "providers": ArgumentKind.PROVIDERS,
    },
    {ESCAPE: replace(_VALUES, merges=True, once=True)},
    labels=1,
    rest=ArgumentKind.EXPRESSION,
    required=("source",),
    refused_blocks=_reserved_blocks("module", "lifecycle", "locals", "provider"),
)
_PROVIDER = BlockSchema(
    {"alias": ArgumentKind.TEXT, "version": ArgumentKind.VERSION},
    {**_NESTED, ESCAPE: _MERGED_BODY},
    labels=1,
    rest=ArgumentKind.EXPRESSION,
    nests=True,
    refused_arguments=dict.fromkeys(
        ("count", "for_each", "depends_on", "source"), "Reserved argument name in provider block"
    ),
    refused_blocks=_reserved_blocks("provider", "lifecycle", "locals"),
)


def _settings(backend_values: ArgumentKind) -> BlockSchema:
    """The `terraform` block."""
    state = BlockSchema(rest=backend_values, nests=True)
    return BlockSchema(
        {"required_version": ArgumentKind.VERSION, "language": ArgumentKind.REFERENCE},
        {
            "backend": replace(state, labels=1),
            "cloud": _extended(state, workspaces=replace(state, nests=False)),
            "required_providers": BlockSchema(rest=ArgumentKind.REQUIREMENT, merges=True),
            "provider_meta": BlockSchema(labels=1, rest=ArgumentKind.CONSTANT),
        },
        refused_arguments={"experiments": "Module uses experimental features"},
    )


def _file(data: BlockSchema, **blocks: BlockSchema) -> BlockSchema:
    ends = _each(ArgumentKind.TRIGGERS, "from", "to")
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
        refused_blocks={"required_providers": "Invalid required_providers block"},
    )


def _terraform() -> BlockSchema:
    trigger = BlockSchema(
        {
            "events": ArgumentKind.REFERENCES,
            "actions": ArgumentKind.TRIGGERS,
            "condition": ArgumentKind.EXPRESSION,
            "on_failure": ArgumentKind.REFERENCE,  # From 1.16.
        }
    )
    return _file(
        _resource("data", {}),
        resource=_resource("resource", _LIFECYCLE, action_trigger=trigger),
        ephemeral=_resource("ephemeral", {}),
        action=BlockSchema(
            {**_REPETITION, "provider": ArgumentKind.PROVIDER}, {"config": _MERGED_BODY}, labels=2
        ),
        variable=_VARIABLE,
        output=_extended(_OUTPUT, {"type": ArgumentKind.TYPE}),
        module=_extended(_MODULE, {"ignore_nested_deprecations": ArgumentKind.FLAG}),
        provider=_PROVIDER,
        terraform=_settings(ArgumentKind.CONSTANT),
    )


def _encryption() -> BlockSchema:
    # A `fallback` may hold another, so the table is filled in two steps.
    fallbacks: dict[str, BlockSchema] = {}
    fallbacks["fallback"] = BlockSchema({"method": ArgumentKind.REFERENCE}, fallbacks, once=True)
    target = replace(fallbacks["fallback"], merges=True)
    enforceable = _extended(target, {"enforced": ArgumentKind.FLAG})
    named = BlockSchema(labels=2, rest=ArgumentKind.EXPRESSION, nests=True, merges=True)
    sources = {"default": target, "remote_state_data_source": replace(target, labels=1, once=False)}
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
    # From 1.12, `prevent_destroy` may use variables.
    lifecycle = {**_LIFECYCLE, **enabled, "prevent_destroy": ArgumentKind.EXPRESSION}
    ephemeral = _resource("ephemeral", enabled)
    misplaced = "Invalid configuration block for ephemeral resource"
    refused = {**ephemeral.refused_blocks, "connection": misplaced, "provisioner": misplaced}
    # From 1.12. Other names in `compatible_with` are left to other software.
    compatible = BlockSchema(
        {"opentofu": ArgumentKind.VERSION}, rest=ArgumentKind.CONSTANT, nests=True
    )
    language = BlockSchema(
        {"edition": ArgumentKind.REFERENCE, "experiments": ArgumentKind.REFERENCES},
        {"compatible_with": compatible},
    )
    return _file(
        _resource("data", enabled),
        resource=_resource("resource", lifecycle),
        ephemeral=replace(ephemeral, refused_blocks=refused),
        variable=_VARIABLE,
        output=_OUTPUT,
        module=_extended(_MODULE, lifecycle=BlockSchema(enabled, merges=True, once=True)),
        provider=_extended(_PROVIDER, {"for_each": ArgumentKind.EXPRESSION}),
        terraform=_extended(_settings(ArgumentKind.EXPRESSION), encryption=_encryption()),
        language=language,
    )


GRAMMARS = {TERRAFORM: _terraform(), OPENTOFU: _opentofu()}
VARIABLE_FILE = BlockSchema(rest=ArgumentKind.CONSTANT)
