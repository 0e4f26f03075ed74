"""Where a block's provider, or the module that it calls, comes from."""

import re

from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Slot
from tfoverride.providers.schema import BUILT_IN
from tfoverride.syntax.body import Argument
from tfoverride.syntax.tree import Expr, Index, ObjectExpr
from tfoverride.syntax.walk import plain_text, traversal

_REGISTRY = (
    r"(?!github\.com/|bitbucket\.org/)([\w-]+(\.[\w-]+)+(:\d+)?/)?[\w-]+/[\w-]+/[a-z0-9]+(//.*)?"
)


def is_registry(source: str) -> bool:
    return re.fullmatch(_REGISTRY, source) is not None


def written_last(target: Target, name: str, side: Side = Side.AFTER) -> Argument | None:
    """An argument that overrides simply replace, for use before the block is folded."""
    blocks = target.bases if side is Side.BEFORE else target.bases + target.overrides
    return next((found for block in reversed(blocks) if (found := block.argument(name))), None)


def module_source(call: Target, side: Side = Side.AFTER) -> str | None:
    """None if the source is missing or computed."""
    argument = written_last(call, "source", side)
    return plain_text(argument.expr) if argument else None


def requirement(expr: Expr) -> dict[str, Expr]:
    """The parts of an entry of `required_providers`. A bare string is a version."""
    if not isinstance(expr, ObjectExpr):
        return {"version": expr}
    return {name: value for key, value in expr.items if (name := plain_text(key))}


def implied_source(local_name: str) -> str:
    return BUILT_IN if local_name == "terraform" else f"hashicorp/{local_name}"


def provider_source(target: Target, settings: Target | None) -> str:
    name = target.address.names[0]
    if target.address.type != "provider":
        name = name.partition("_")[0]
        if chosen := written_last(target, "provider"):
            expr = chosen.expr.target if isinstance(chosen.expr, Index) else chosen.expr
            name = (traversal(expr) or (plain_text(expr) or name).split("."))[0]
    entry = settings and settings.entry(Slot(("required_providers", name), is_meta=False))
    source = requirement(entry.argument.expr).get("source") if entry and entry.argument else None
    return (source and plain_text(source)) or implied_source(name)
