"""The provider configurations that a module declares, requires, uses and passes on."""

from collections.abc import Iterator
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.slots import Entry
from tfoverride.merge.sources import (
    REQUIRED_PROVIDERS,
    configuration_names,
    implied_source,
    provider_names,
    required_part,
    requirement_part,
)
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK, Address
from tfoverride.providers.addresses import short_source
from tfoverride.records import Record, remembered
from tfoverride.source import Span
from tfoverride.syntax.tree import Expr, Index, ObjectExpr
from tfoverride.syntax.walk import children


class ProviderReference(Record):
    """`NAME` or `NAME.ALIAS`, where it is written. OpenTofu may add an instance key."""

    names: tuple[str, ...]
    span: Span
    has_key: bool = False

    def __str__(self) -> str:
        return ".".join(self.names)

    @property
    def has_alias(self) -> bool:
        return len(self.names) > 1

    @property
    def address(self) -> Address:
        return Address("provider", self.names)


class PassedProvider(NamedTuple):
    """One entry of a call's `providers` map."""

    in_child: ProviderReference
    in_caller: ProviderReference


def _reference(expr: Expr) -> ProviderReference | None:
    names = configuration_names(expr)
    return ProviderReference(names, expr.span, isinstance(expr, Index)) if names else None


def passed_providers(call: Target, side: Side) -> list[PassedProvider]:
    argument = call.argument("providers", side)
    if argument is None or not isinstance(argument.expr, ObjectExpr):
        return []
    passed = []
    for key, value in argument.expr.items:
        in_child = _reference(key)
        in_caller = _reference(value)
        if in_child and in_caller:
            passed.append(PassedProvider(in_child, in_caller))
    return passed


def named_providers(block: Target, side: Side) -> list[ProviderReference]:
    """The configurations of its own module that a resource or a call names."""
    if block.address.type == "module":
        return [passed.in_caller for passed in passed_providers(block, side)]
    argument = block.argument("provider", side) if block.address.type in RESOURCE_TYPES else None
    chosen = _reference(argument.expr) if argument else None
    return [chosen] if chosen else []


def requirements(merge: Merge, side: Side) -> dict[str, Entry]:
    """The entries of `required_providers`, by local name."""
    settings = merge.targets.get(TERRAFORM_BLOCK)
    if settings is None:
        return {}
    entries = settings.settings(side).items()
    return {slot.path[-1]: entry for slot, entry in entries if slot.path[0] == REQUIRED_PROVIDERS}


def required_configurations(merge: Merge, side: Side) -> Iterator[ProviderReference]:
    """What the `configuration_aliases` of a module ask its callers for."""
    for entry in requirements(merge, side).values():
        if aliases := requirement_part(entry, "configuration_aliases"):
            yield from filter(None, map(_reference, children(aliases)))


def source_of(merge: Merge, local_name: str, side: Side) -> str:
    """The source address of the provider that a module knows by this name."""
    settings = merge.targets.get(TERRAFORM_BLOCK)
    return required_part(settings, local_name, "source", side) or implied_source(local_name)


class ProviderKey(Record):
    """What tells the configurations of one module apart. Two local names may share a source."""

    source: str
    alias: str


def provider_key(merge: Merge, names: tuple[str, ...], side: Side) -> ProviderKey:
    return ProviderKey(short_source(source_of(merge, names[0], side)), ".".join(names[1:]))


def has_settings(provider: Target, side: Side) -> bool:
    """Whether a `provider` block configures anything. A call may pass one for an empty block."""
    return any(slot.name != "for_each" for slot in provider.settings(side))


class CallSite(Protocol):
    """A module at one place in the tree of calls. `target` is the `module` block in `parent`."""

    @property
    def merge(self) -> Merge: ...
    @property
    def parent(self) -> Self | None: ...
    @property
    def target(self) -> Target | None: ...


_CallSite = TypeVar("_CallSite", bound=CallSite)


class ProviderInUse(Record, Generic[_CallSite]):
    """The configuration that a resource gets, and the module that has it.

    With no `block` it is the root's empty default, or an alias that nothing declares.
    """

    call: _CallSite
    key: ProviderKey
    block: Target | None
    # The `provider` argument and the entries of `providers` maps that lead to it, innermost first.
    through: tuple[ProviderReference, ...]


def provider_of(call: _CallSite, resource: Target, side: Side) -> ProviderInUse[_CallSite]:
    """What a call passes comes first, then a module's own block, and then its caller's default.

    A child's own block stops inheritance even if it is empty, and a `providers` map does not.
    """
    wanted, named = _asked_for(resource, call.merge, side)
    return _resolved(call, wanted, named, side)


@remembered
def _asked_for(
    resource: Target, merge: Merge, side: Side
) -> tuple[ProviderKey, tuple[ProviderReference, ...]]:
    wanted = provider_key(merge, provider_names(resource, side), side)
    return wanted, tuple(named_providers(resource, side))


def providers_of(
    call: _CallSite, block: Target, side: Side
) -> dict[ProviderKey, ProviderInUse[_CallSite]]:
    """The one that a resource gets, or each that the child of a `module` block could get.

    For a child that cannot be read, a name in `providers` is taken to have the caller's source.
    """
    if block.address.type != "module":
        return {ProviderKey("", ""): provider_of(call, block, side)}
    found = {}
    caller: _CallSite | None = call
    while caller:
        blocks = caller.merge.of_type("provider")
        names = [each.address.names for each in blocks if each.exists(side)]
        if caller.target:
            names += [in_child.names for in_child, _ in passed_providers(caller.target, side)]
        for wanted in (provider_key(caller.merge, each, side) for each in names if len(each) == 1):
            found[wanted] = _resolved(call, wanted, (), side)
        caller = caller.parent
    for in_child, in_caller in passed_providers(block, side):
        given = provider_key(call.merge, in_caller.names, side)
        in_use = _resolved(call, given, (in_caller,), side)
        found[ProviderKey(given.source, ".".join(in_child.names[1:]))] = in_use
    return found


def _resolved(
    call: _CallSite, wanted: ProviderKey, through: tuple[ProviderReference, ...], side: Side
) -> ProviderInUse[_CallSite]:
    while True:
        block = _block_for(call.merge, wanted, side)
        if call.parent is None or call.target is None:
            break
        passed = _passed_for(call.merge, call.target, wanted, side)
        if passed:
            wanted = provider_key(call.parent.merge, passed.names, side)
            through += (passed,)
        elif block or wanted.alias:
            break
        call = call.parent
    return ProviderInUse(call, wanted, block, through)


def has_configuration(call: CallSite, wanted: ProviderKey, side: Side) -> bool:
    """Whether a module has a configuration under this very name. An inherited one is not."""
    if _block_for(call.merge, wanted, side):
        return True
    if call.target is None:
        return not wanted.alias
    return _passed_for(call.merge, call.target, wanted, side) is not None


def _block_for(merge: Merge, wanted: ProviderKey, side: Side) -> Target | None:
    return _blocks_by_key(merge).get((side, wanted))


@remembered
def _blocks_by_key(merge: Merge) -> dict[tuple[Side, ProviderKey], Target]:
    blocks: dict[tuple[Side, ProviderKey], Target] = {}
    for block in merge.of_type("provider"):
        for side in filter(block.exists, Side):
            blocks.setdefault((side, provider_key(merge, block.address.names, side)), block)
    return blocks


def _passed_for(
    child: Merge, call: Target, wanted: ProviderKey, side: Side
) -> ProviderReference | None:
    for in_child, in_caller in passed_providers(call, side):
        if provider_key(child, in_child.names, side) == wanted:
            return in_caller
    return None


@remembered
def configurations_in_use(merge: Merge) -> dict[Address, Target]:
    """For each configuration of a module, a resource that uses it or a call that passes it on."""
    users: dict[Address, Target] = {}
    for block in merge.targets.values():
        if block.address.type in RESOURCE_TYPES:
            users.setdefault(Address("provider", provider_names(block, Side.AFTER)), block)
        for reference in named_providers(block, Side.AFTER):
            users.setdefault(reference.address, block)
    return users


def is_unused_provider(merge: Merge, block: Target) -> bool:
    """The engines never look at the arguments of a provider that nothing uses."""
    return block.address.type == "provider" and block.address not in configurations_in_use(merge)
