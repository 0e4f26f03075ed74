"""The names by which blocks are matched, printed and asked for."""

from typing import NamedTuple

from tfoverride.syntax.body import Block
from tfoverride.syntax.walk import plain_text

# The first word of a reference, and the type of the block that it names.
TYPE_OF_PREFIX = {"var": "variable", "local": "locals", "module": "module"}
_PREFIXES = {type: prefix for prefix, type in TYPE_OF_PREFIX.items()}
RESOURCE_TYPES = ("resource", "data", "ephemeral", "action")
ADDRESSED_TYPES = (*RESOURCE_TYPES, "module", "variable", "output", "provider", "terraform")


class Address(NamedTuple):
    """`type` is the block's type as written: `variable` and `locals`, not `var` and `local`."""

    type: str
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join((_PREFIXES.get(self.type, self.type), *self.names))

    @property
    def reference(self) -> str:
        """As the engines and expressions spell it."""
        return str(self).removeprefix("resource.")


TERRAFORM_BLOCK = Address("terraform")


def address_of(block: Block) -> Address:
    alias = block.argument("alias") if block.type == "provider" else None
    name = plain_text(alias.expr) if alias else None
    return Address(block.type, (*block.labels, name) if name else block.labels)


def referenced_address(steps: tuple[str, ...]) -> Address | None:
    """The block that a reference such as `var.x` or `aws_vpc.main.id` starts with."""
    root, *names = steps
    if root in ("each", "count", "self", "path", "terraform", "tofu"):
        return None
    if root in RESOURCE_TYPES:
        return Address(root, tuple(names[:2]))
    type = TYPE_OF_PREFIX.get(root)
    return Address(type, tuple(names[:1])) if type else Address("resource", steps[:2])
