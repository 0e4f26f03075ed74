"""Where a block's provider, or the module that it calls, comes from."""

from tfoverride.merge.model import MatchedBlock, Side, Target
from tfoverride.merge.slots import Slot
from tfoverride.providers.addresses import BUILT_IN
from tfoverride.syntax.body import Argument
from tfoverride.syntax.tree import Expr, Index, ObjectExpr
from tfoverride.syntax.walk import plain_text, traversal


def written_last(block: MatchedBlock, name: str, side: Side = Side.AFTER) -> Argument | None:
    """An argument that overrides simply replace, for use before the block is folded."""
    layers = block.bases if side is Side.BEFORE else block.bases + block.overrides
    for layer in reversed(layers):
        if argument := layer.argument(name):
            return argument
    return None


def module_source(call: MatchedBlock, side: Side = Side.AFTER) -> str | None:
    """None if the source is missing or computed."""
    argument = written_last(call, "source", side)
    return plain_text(argument.expr) if argument else None


def module_version(call: MatchedBlock, side: Side = Side.AFTER) -> str | None:
    """The call's version constraint. None if it is missing or computed."""
    argument = written_last(call, "version", side)
    return plain_text(argument.expr) if argument else None


def requirement(expr: Expr) -> dict[str, Expr]:
    """The parts of an entry of `required_providers`. A bare string is a version."""
    if not isinstance(expr, ObjectExpr):
        return {"version": expr}
    return {name: value for key, value in expr.items if (name := plain_text(key))}


def implied_source(local_name: str) -> str:
    return BUILT_IN if local_name == "terraform" else f"hashicorp/{local_name}"


def provider_source(block: MatchedBlock, settings: Target | None) -> str:
    """The source of a block's provider. `settings` is the module's `terraform` block."""
    name = _provider_name(block)
    return _required(settings, name, "source") or implied_source(name)


def provider_constraint(block: MatchedBlock, settings: Target | None) -> str | None:
    """The versions of a block's provider that its module allows, if it says."""
    return _required(settings, _provider_name(block), "version")


def _required(settings: Target | None, name: str, part: str) -> str | None:
    """One part of the entry that `required_providers` has for a local name."""
    entry = settings.entry(Slot(("required_providers", name), is_meta=False)) if settings else None
    if entry is None or entry.argument is None:
        return None
    expr = requirement(entry.argument.expr).get(part)
    return plain_text(expr) if expr else None


def _provider_name(block: MatchedBlock) -> str:
    """The provider's local name: the one that `provider` gives, or else the type's first word."""
    label = block.address.names[0]
    if block.address.type == "provider":
        return label
    if chosen := written_last(block, "provider"):
        expr = chosen.expr.target if isinstance(chosen.expr, Index) else chosen.expr
        if names := traversal(expr):
            return names[0]
        if quoted := plain_text(expr):
            return quoted.partition(".")[0]
    return label.partition("_")[0]
