"""What a provider accepts in one block: its arguments, its nested blocks and their flags."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum, StrEnum, auto

from tfoverride.records import Record
from tfoverride.values.types import ANY, Type


class SchemaOrigin(Enum):
    """Where a schema comes from, which decides how far it can be trusted."""

    # A `--schema` file, the engine's built-in provider, or a module's variables.
    EXACT = auto()
    # The built-in index, at the very version that the lock file selects.
    INDEX_OF_LOCKED_VERSION = auto()
    # The built-in index. The provider in use may be older or newer.
    INDEX = auto()
    # The built-in index, where another major version is in use. Its names and flags are still a
    # good hint, but a major release may turn an argument into a block or a list into a set.
    INDEX_OF_OTHER_MAJOR = auto()


class Nesting(StrEnum):
    """How a provider keeps the blocks of one type. The values are those of a schema file."""

    SINGLE = "single"
    GROUP = "group"
    LIST = "list"
    SET = "set"
    MAP = "map"


class Attribute(Record):
    """One attribute of a block: an argument, or something that only the provider sets."""

    # The index has only primitive types and collections of them. Any other is `ANY` there.
    type: Type = ANY
    is_required: bool = False
    is_optional: bool = False
    is_computed: bool = False
    is_sensitive: bool = False
    is_write_only: bool = False
    # A list or set of objects may be written as `name = [...]` or as `name { }` blocks.
    takes_blocks: bool = False
    # Set only beside `takes_blocks`.
    is_set: bool = False
    # These two are about attributes nested in this one.
    has_sensitive_parts: bool = False
    has_computed_parts: bool = False

    @property
    def is_settable(self) -> bool:
        return self.is_required or self.is_optional or not self.is_computed


class BodySchema(Record):
    """The attributes and nested blocks of one block type.

    `has_hidden_defaults` is set on a type of the older plugin SDK, which fills in defaults and
    whole blocks without calling them computed. It holds for all that is nested in the type.
    """

    attributes: Mapping[str, Attribute]
    block_types: Mapping[str, BodySchema]
    nesting: Nesting = Nesting.SINGLE
    origin: SchemaOrigin = SchemaOrigin.EXACT
    has_hidden_defaults: bool = False

    @classmethod
    def of_inputs(cls, inputs: Iterable[tuple[str, bool]]) -> BodySchema:
        """The schema of a module call, from each variable's name and whether it is required."""
        return cls({name: Attribute(is_required=is_required) for name, is_required in inputs}, {})

    @property
    def is_exact(self) -> bool:
        """Whether it describes the provider in use, types included."""
        return self.origin is SchemaOrigin.EXACT

    @property
    def has_every_name(self) -> bool:
        """Whether a name that it lacks is certainly unknown to the provider in use."""
        return self.origin in (SchemaOrigin.EXACT, SchemaOrigin.INDEX_OF_LOCKED_VERSION)

    @property
    def names(self) -> list[str]:
        return [*self.attributes, *self.block_types]

    @property
    def settable_names(self) -> list[str]:
        arguments = [name for name, attribute in self.attributes.items() if attribute.is_settable]
        return [*arguments, *self.block_types]

    @property
    def required(self) -> list[str]:
        return [name for name, attribute in self.attributes.items() if attribute.is_required]

    def knows(self, name: str) -> bool:
        return name in self.attributes or name in self.block_types

    def settles(self, name: str) -> bool:
        """Whether it can be relied on for how the provider in use takes this name, if at all."""
        if self.origin is SchemaOrigin.INDEX:
            return self.knows(name)
        return self.has_every_name

    def nested(self, name: str) -> BodySchema | None:
        return self.block_types.get(name)

    def is_sensitive(self, name: str) -> bool:
        """Whether the attribute, or one nested in it, is sensitive."""
        attribute = self.attributes.get(name)
        if attribute is None:
            return False
        return attribute.is_sensitive or attribute.has_sensitive_parts

    def is_write_only(self, name: str) -> bool:
        return name in self.attributes and self.attributes[name].is_write_only

    def takes_blocks(self, name: str) -> bool:
        """Whether `name { }` is accepted: as a block type, or for a list or set of objects."""
        if name in self.attributes:
            return self.attributes[name].takes_blocks
        return name in self.block_types

    def keeps_as_set(self, name: str) -> bool:
        """Whether the provider forgets the order of the `name { }` blocks."""
        if name in self.attributes:
            return self.attributes[name].is_set
        return name in self.block_types and self.block_types[name].nesting is Nesting.SET
