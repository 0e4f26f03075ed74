"""Provider configurations that an override leaves undeclared, or passes where it may not."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.facts.providers import (
    ProviderKey,
    ProviderReference,
    has_settings,
    named_providers,
    passed_providers,
    provider_key,
    required_configurations,
    requirements,
)
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.slots import meta_slot
from tfoverride.merge.sources import REQUIRED_PROVIDERS
from tfoverride.source import Span
from tfoverride.wording import did_you_mean

# In the order in which they are blamed for an error at a call.
_WIRING_SLOTS = tuple(
    map(meta_slot, ("provider", "providers", "source", "version", "count", "for_each"))
)


@check("provider-wiring", Severity.ERROR, needs_values=True)
def provider_wiring(analysis: Analysis) -> Iterator[Finding]:
    """A resource or a module does not get the provider configuration that it names.

    An alias must be declared in its own module, or be passed in. A `providers` map is replaced
    whole, and must still pass each of the child's `configuration_aliases`, from the same
    provider. A child that configures a provider itself cannot be passed that one, and its call
    cannot have `count` or `for_each`. In OpenTofu, a configuration takes an instance key if and
    only if it has `for_each`.

    main.tf:
        provider "aws" { alias = "west" }
        resource "aws_vpc" "main" {}
    override.tf:
        resource "aws_vpc" "main" { provider = aws.wset }
    """
    configuration = analysis.configuration
    after = _Wiring(Side.AFTER)
    before = _Wiring(Side.BEFORE)
    for module, block, override in _rewired_blocks(configuration.after.root):
        problems = list(after.problems(module, block))
        if not problems:
            continue
        old_module = configuration.before.call(module.path)
        had = set()
        if old_module and old_module.merge is module.merge:
            had = {finding.message for finding in before.problems(old_module, block)}
        yield from (each.naming(override) for each in problems if each.message not in had)


def _rewired_blocks(root: ModuleCall) -> Iterator[tuple[ModuleCall, Target, Span]]:
    """The resources and calls whose providers an override bears on, with that override."""
    for module in root.descendants():
        if not module.merge.module.override_files:
            continue
        overridden = module.merge.overridden
        for block in overridden:
            if override := _wiring_override(block):
                yield module, block, override
        override = next(filter(None, map(_provider_override, overridden)), None)
        if override is None:
            continue
        for block in module.merge.of_type("module"):
            if block.argument("providers") and not _wiring_override(block):
                yield module, block, override
        inner = module
        while inner.parent and inner.target:
            yield inner.parent, inner.target, override
            inner = inner.parent


def _wiring_override(block: Target) -> Span | None:
    if block.address.type == "provider":
        return None
    for slot in _WIRING_SLOTS:
        cascade = block.cascades.get(slot)
        if cascade and cascade.after and cascade.is_changed:
            is_relevant = block.address.type == "module" or slot.name == "provider"
            return cascade.after.at if is_relevant else None
    return None


def _provider_override(block: Target) -> Span | None:
    """Where an override changes what providers its module has or asks for."""
    if block.address.type == "provider":
        return block.overrides[0].header
    for slot, cascade in block.cascades.items():
        if slot.path[0] == REQUIRED_PROVIDERS and cascade.after and cascade.is_changed:
            return cascade.after.at
    return None


def _only_implied(reference: ProviderReference) -> Finding:
    """A resource can do with a default configuration that nothing declares, but a call cannot."""
    return Finding(
        f"Missing provider: `{reference}` is passed to a module, and nothing here declares it",
        Label(reference.span),
        help=f'add `provider "{reference}" {{}}`, or name it in `required_providers`',
    )


class _Wiring:
    """Finds what is wrong with the providers of a block, without or with the overrides."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self._available: dict[ModuleCall, dict[ProviderKey, tuple[str, ...]]] = {}
        self._own_providers: dict[Merge, Target | None] = {}

    def problems(self, module: ModuleCall, block: Target) -> Iterator[Finding]:
        is_call = block.address.type == "module"
        for reference in named_providers(block, self._side):
            if not self._is_available(module, reference):
                yield self._undeclared(module, reference)
            elif is_call and module.parent is None and not self._is_declared(module, reference):
                yield _only_implied(reference)
            else:
                yield from self._wrong_key(module, reference)
        if not is_call:
            return
        child = module.child(block)
        if isinstance(child, ModuleCall):
            yield from self._not_passed(block, child)
            yield from self._wrongly_passed(module, block, child)
            yield from self._not_repeatable(block, child)

    def _is_available(self, module: ModuleCall, reference: ProviderReference) -> bool:
        # A default configuration is inherited, or else implied.
        return not reference.has_alias or self._is_declared(module, reference)

    def _is_declared(self, module: ModuleCall, reference: ProviderReference) -> bool:
        if module not in self._available:
            names = self._configurations_of(module)
            self._available[module] = {provider_key(module.merge, n, self._side): n for n in names}
        return provider_key(module.merge, reference.names, self._side) in self._available[module]

    def _configurations_of(self, module: ModuleCall) -> Iterator[tuple[str, ...]]:
        merge = module.merge
        for provider in merge.of_type("provider"):
            yield provider.address.names
        for name in requirements(merge, self._side):
            yield (name,)
        for required in required_configurations(merge, self._side):
            yield required.names
        if module.target:
            for passed in passed_providers(module.target, self._side):
                yield passed.in_child.names
            return
        # Callers that we have not seen may pass in whatever the base counts on.
        for required in required_configurations(merge, Side.BEFORE):
            yield required.names
        for block in merge.targets.values():
            for reference in named_providers(block, Side.BEFORE):
                yield reference.names

    def _undeclared(self, module: ModuleCall, reference: ProviderReference) -> Finding:
        aliases = [".".join(each) for each in self._available[module].values() if len(each) > 1]
        message = f"Provider configuration not present: `{reference}` is not declared"
        advice = "declare it in an ordinary file, since an override cannot add an alias"
        if module.target:
            message += f" in `{module.target.address}`, and its call does not pass it"
            advice = "an alias is never inherited, so pass it in the call's `providers`"
        help = did_you_mean(str(reference), aliases, advice)
        return Finding(message, Label(reference.span), help=help)

    def _wrong_key(self, module: ModuleCall, reference: ProviderReference) -> Iterator[Finding]:
        provider = module.merge.targets.get(reference.address)
        if provider is None or not reference.has_alias:
            return
        is_repeated = provider.argument("for_each", self._side) is not None
        if is_repeated == reference.has_key:
            return
        if is_repeated:
            detail = "has `for_each`, so it needs an instance key"
            help = f"write `{reference}[KEY]`"
        else:
            detail = "has no `for_each`, so it takes no instance key"
            help = "remove the key; an override cannot add `for_each` to a provider"
        message = f"Invalid provider configuration reference: `{reference}` {detail}"
        also = (Label(provider.first_block.header, "declared here"),)
        yield Finding(message, Label(reference.span), also, help)

    def _not_passed(self, call: Target, child: ModuleCall) -> Iterator[Finding]:
        passed = {each.in_child.names for each in passed_providers(call, self._side)}
        missing = []
        for required in required_configurations(child.merge, self._side):
            own = child.merge.targets.get(required.address)
            if required.names not in passed and not (own and has_settings(own, self._side)):
                missing.append(required)
        for block in child.merge.targets.values():
            # What the child's own override names is reported there.
            if not (block.layers and _wiring_override(block)):
                named = named_providers(block, self._side)
                missing += [each for each in named if not self._is_available(child, each)]
        at = (call.argument("providers", self._side) or call.first_block).header
        for reference in {each.names: each for each in reversed(missing)}.values():
            yield Finding(
                f"Missing required provider configuration: `{call.address}` needs `{reference}`, "
                "and the call does not pass it",
                Label(at),
                (Label(reference.span, "needed here"),),
                f"pass `{reference}` in `providers`; an override replaces that map whole",
            )

    def _wrongly_passed(
        self, module: ModuleCall, call: Target, child: ModuleCall
    ) -> Iterator[Finding]:
        for in_child, in_caller in passed_providers(call, self._side):
            own = child.merge.targets.get(in_child.address)
            wanted = provider_key(child.merge, in_child.names, self._side).source
            given = provider_key(module.merge, in_caller.names, self._side).source
            if own and self._counts_as_configured(own):
                yield Finding(
                    f"Cannot override provider configuration: `{call.address}` configures "
                    f"`{in_child}` itself, so the call cannot pass one",
                    Label(in_child.span),
                    (Label(own.first_block.header, "configured here"),),
                    f"to change it, put an override file in {child.merge.directory}/",
                )
            elif wanted != given:
                yield Finding(
                    f"Provider type mismatch: `{in_caller}` is {given} here, but `{in_child}` is "
                    f"{wanted} in `{call.address}`",
                    Label(in_caller.span),
                    help="give both the same `source` in `required_providers`",
                )

    def _not_repeatable(self, call: Target, child: ModuleCall) -> Iterator[Finding]:
        for name in ("count", "for_each", "depends_on"):
            argument = call.argument(name, self._side)
            own = self._own_provider(child) if argument else None
            if argument and own:
                yield Finding(
                    f"Module is incompatible with `{name}`: `{call.address}` configures "
                    f"`{own.address}` itself",
                    Label(argument.header),
                    (Label(own.first_block.header, "configured here"),),
                    "only a module that takes all its providers from its caller can have that",
                )
                return

    def _own_provider(self, child: ModuleCall) -> Target | None:
        """The first provider that a module, or one below it, configures itself."""
        if child.merge not in self._own_providers:
            blocks = (p for each in modules_from(child) for p in each.merge.of_type("provider"))
            configured = filter(self._counts_as_configured, blocks)
            self._own_providers[child.merge] = next(configured, None)
        return self._own_providers[child.merge]

    def _counts_as_configured(self, provider: Target) -> bool:
        is_merged = self._side is Side.AFTER and len(provider.bases) + len(provider.layers) > 1
        if is_merged:
            # The engines look for names that they do not know, and a merged body hides those.
            return provider.argument("version", self._side) is not None
        return has_settings(provider, self._side)


def modules_from(call: ModuleCall) -> Iterator[ModuleCall]:
    """This module and each that it leads to and that can be read, at its first call."""
    seen = {call.merge}
    pending = [call]
    while pending:
        module = pending.pop()
        yield module
        for block in module.merge.of_type("module"):
            child = module.child(block)
            if isinstance(child, ModuleCall) and child.merge not in seen:
                seen.add(child.merge)
                pending.append(child)
