"""Where a block's provider, or the module that it calls, comes from."""

from tfoverride.merge.model import MatchedBlock, Side, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.providers.addresses import BUILT_IN
from tfoverride.syntax.body import Argument
from tfoverride.syntax.tree import Expr, Index, ObjectExpr
from tfoverride.syntax.walk import plain_text, traversal

REQUIRED_PROVIDERS = "required_providers"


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


def requirement_part(entry: Entry | None, part: str) -> Expr | None:
    return requirement(entry.argument.expr).get(part) if entry and entry.argument else None


def implied_source(local_name: str) -> str:
    return BUILT_IN if local_name == "terraform" else f"hashicorp/{local_name}"


def required_part(settings: Target | None, name: str, part: str, side: Side) -> str | None:
    """One part of the entry that `required_providers` has for a local name."""
    slot = Slot((REQUIRED_PROVIDERS, name), is_meta=False)
    entry = settings.entry(slot, side) if settings else None
    expr = requirement_part(entry, part)
    return plain_text(expr) if expr else None  # not secret: an address or a version


def provider_source(block: MatchedBlock, settings: Target | None) -> str:
    """The source of a block's provider. `settings` is the module's `terraform` block."""
    name = provider_names(block)[0]
    return required_part(settings, name, "source", Side.AFTER) or implied_source(name)


def provider_constraint(block: MatchedBlock, settings: Target | None) -> str | None:
    """The versions of a block's provider that its module allows, if it says."""
    return required_part(settings, provider_names(block)[0], "version", Side.AFTER)


def provider_names(block: MatchedBlock, side: Side = Side.AFTER) -> tuple[str, ...]:
    """The name and any alias that `provider` gives a resource, or else its type's first word."""
    if block.address.type == "provider":
        return block.address.names
    chosen = written_last(block, "provider", side)
    names = configuration_names(chosen.expr) if chosen else ()
    return names or (block.address.names[0].partition("_")[0],)


def configuration_names(expr: Expr) -> tuple[str, ...]:
    """The names in `NAME.ALIAS`, to which OpenTofu may add a key. Empty if it is malformed."""
    named = expr.target if isinstance(expr, Index) else expr
    if names := traversal(named):
        return names
    # The older spelling is in quotes, where a key cannot be told from the name.
    text = plain_text(named)  # not secret: names
    return tuple(text.split(".")) if text and "[" not in text else ()
