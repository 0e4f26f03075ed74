"""The names by which blocks are matched, printed and asked for, and the one parser of them."""

import re
from collections.abc import Iterator, Sequence

from tfoverride.records import Record
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.walk import plain_text

# The first word of a reference, and the type of the block that it names.
TYPE_OF_PREFIX = {"var": "variable", "local": "locals", "module": "module"}
_PREFIXES = {type: prefix for prefix, type in TYPE_OF_PREFIX.items()}
RESOURCE_TYPES = ("resource", "data", "ephemeral", "action")
ADDRESSED_TYPES = (*RESOURCE_TYPES, "module", "variable", "output", "provider", "terraform")
_STEP = r'\.?(?:(?P<name>[^.\[\]\s]+)|\[(?P<key>"(?:[^"\\]|\\.)*"|[^\]]+)\])'


class Address(Record, order=True):
    """What identifies a block in its module.

    `type` is the block's type as written: `variable` and `locals`, not `var` and `local`.
    """

    type: str
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join((_PREFIXES.get(self.type, self.type), *self.names))

    @property
    def reference(self) -> str:
        """As the engines and expressions spell it."""
        return str(self).removeprefix("resource.")


TERRAFORM_BLOCK = Address("terraform")


class AddressStep(Record):
    """One name of an address that a person typed, with the instance key that follows it, if any."""

    name: str
    key: str = ""


def address_of(block: Block) -> Address:
    alias = block.argument("alias") if block.type == "provider" else None
    name = plain_text(alias.expr) if alias else None
    if name:
        return Address(block.type, (*block.labels, name))
    return Address(block.type, block.labels)


def declared_by(block: Block) -> list[Address]:
    """All that a top-level block declares: each of its locals, or itself and any data source."""
    if block.type == "locals":
        names = [item.name for item in block.body if isinstance(item, Argument)]
        return [Address("locals", (name,)) for name in names]
    if block.type == "check":
        return [address_of(block), *map(address_of, block.blocks("data"))]
    return [address_of(block)] if block.labels else []


def leading_address(names: Sequence[str]) -> tuple[Address, int] | None:
    """The block that a reference starts with, and how many of its names that takes.

    None if there are too few names, as in `var` or `data.aws_ami`.
    """
    root = names[0]
    length = 3 if root in RESOURCE_TYPES else 2
    if len(names) < length:
        return None
    if root in RESOURCE_TYPES or root in TYPE_OF_PREFIX:
        return Address(TYPE_OF_PREFIX.get(root, root), tuple(names[1:length])), length
    return Address("resource", tuple(names[:length])), length


def typed_addresses(names: Sequence[str]) -> Iterator[tuple[Address, int]]:
    """Each block that a typed address may start with, and how many of its names that takes.

    A person may also name what no expression can: `output.id`, `provider.aws.west`, `terraform`.
    """
    type = TYPE_OF_PREFIX.get(names[0], names[0])
    for length in range(min(3, len(names)), 0, -1):
        yield Address(type, tuple(names[1:length])), length
    if found := leading_address(names):
        yield found


def parse_steps(text: str) -> list[AddressStep]:
    """The steps of a typed address such as `module.net["a"].aws_vpc.main`. Empty if malformed."""
    parts = list(re.finditer(_STEP, text))
    if "".join(part[0] for part in parts) != text:
        return []
    steps: list[AddressStep] = []
    for part in parts:
        if part["name"]:
            steps.append(AddressStep(part["name"]))
        elif steps:
            key = part["key"]
            if not (key.isdigit() or key.startswith('"')):
                key = f'"{key}"'  # A shell has eaten the quotes.
            steps[-1] = AddressStep(steps[-1].name, f"[{key}]")
    return steps
