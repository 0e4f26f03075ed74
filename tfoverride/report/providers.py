"""Which provider configuration a resource uses, through the calls that lead to its module."""

from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Slot
from tfoverride.merge.sources import implied_source, requirement
from tfoverride.module.address import TERRAFORM_BLOCK, Address
from tfoverride.providers.addresses import short_source
from tfoverride.report import redact
from tfoverride.report.lookup import Found
from tfoverride.report.model import Provider
from tfoverride.syntax import tree
from tfoverride.syntax.walk import plain_text, traversal, unwrap


def overridden_provider(configuration: Configuration, found: Found) -> Provider | None:
    """The provider configuration that a resource uses, if an override changes that."""
    callers = _callers(configuration, found.path)
    merge = found.merge
    names = _chosen_provider(found.target)
    while names:
        provider = merge.targets.get(Address("provider", names))
        # An empty block in a child configures nothing, and only stands for its caller's.
        if provider and (_has_settings(provider) or not callers):
            if not provider.layers:
                return None
            prefix = "".join(f"{call.address}." for _, call in callers)
            places = tuple(redact.place(block.header) for block in provider.overrides)
            return Provider(f"{prefix}{provider.address}", places)
        if not callers:
            break
        caller, call = callers.pop()
        names = _passed(call, names) or _inherited(caller, merge, names)
        merge = caller
    return None


def _callers(configuration: Configuration, path: tuple[str, ...]) -> list[tuple[Merge, Target]]:
    """Each module on the path, from the root, with its call of the next."""
    callers = []
    merge = configuration.root
    for name in path:
        call = merge.targets[Address("module", (name,))]
        callers.append((merge, call))
        directory = configuration.project.child_directory(merge, call)
        assert directory is not None
        merge = configuration.project.merge(directory)
    return callers


def _names(expr: tree.Expr) -> tuple[str, ...]:
    """The name and the alias in `aws.west`, which may also be written as a string."""
    if text := plain_text(expr):
        return tuple(text.split("."))
    return tuple(traversal(unwrap(expr)) or ())


def _chosen_provider(resource: Target) -> tuple[str, ...]:
    if argument := resource.argument("provider"):
        # OpenTofu may pick one instance of a provider that has `for_each`.
        if isinstance(argument.expr, tree.Index):
            return _names(argument.expr.target)
        return _names(argument.expr)
    resource_type = resource.address.names[0]
    return (resource_type.partition("_")[0],)


def _has_settings(provider: Target) -> bool:
    return any(slot.name not in ("alias", "version") for slot in provider.cascades)


def _passed(call: Target, names: tuple[str, ...]) -> tuple[str, ...]:
    """The caller's configuration that the call's `providers` gives the child under this name."""
    argument = call.argument("providers")
    if argument and isinstance(argument.expr, tree.ObjectExpr):
        for key, value in argument.expr.items:
            if _names(key) == names:
                return _names(value)
    return ()


def _inherited(caller: Merge, child: Merge, names: tuple[str, ...]) -> tuple[str, ...]:
    """A child inherits a default configuration by the provider's source, whatever its name."""
    if len(names) > 1:
        return ()
    source = _source(child, names[0])
    for provider in caller.of_type("provider"):
        own_names = provider.address.names
        if len(own_names) == 1 and _source(caller, own_names[0]) == source:
            return own_names
    return names if _source(caller, names[0]) == source else ()


def _source(merge: Merge, local_name: str) -> str:
    settings = merge.targets.get(TERRAFORM_BLOCK)
    entry = settings and settings.entry(Slot(("required_providers", local_name), is_meta=False))
    written = requirement(entry.argument.expr).get("source") if entry and entry.argument else None
    source = plain_text(written) if written else None
    return short_source(source or implied_source(local_name))
