"""Which attributes a setting takes from all the instances of a block, as in `aws_subnet.a[*].id`.

Evaluation reads the instances whole, so only the text can tell.
"""

from collections.abc import Iterable, Iterator

from tfoverride.facts.references import named_block
from tfoverride.lang.references import references
from tfoverride.lang.references import traversal as split_traversal
from tfoverride.module.address import Address
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Item
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import traversal, unwrap, walk


def attributes_used(items: Iterable[Item], address: Address) -> list[str] | None:
    """None if anything may be taken from the instances of the block at `address`."""
    attributes: set[str] = set()
    for expr in expressions_in(items):
        named = [named_block(reference) for reference in references(expr)]
        mentions = sum(1 for block in named if block and block[0] == address)
        if not mentions:
            continue
        uses = [use for node in walk(expr) if (use := _use(node, address)) is not None]
        if len(uses) != mentions:
            return None
        attributes.update(*uses)
    return sorted(attributes)


def expressions_in(items: Iterable[Item]) -> Iterator[Expr]:
    """The expression of each argument, at any depth of nested blocks."""
    for item in items:
        if isinstance(item, Argument):
            yield item.expr
        else:
            yield from expressions_in(item.body)


def _use(node: Expr, address: Address) -> set[str] | None:
    """The attributes that `node` takes, if it is directly about the block's instances."""
    match node:
        case tree.GetAttr(target=tree.Index(target=block)) if _is_block(block, address):
            return {node.name}
        case tree.Call(name="length" | "keys", arguments=[block]) if _is_block(block, address):
            return set()
        case tree.Splat() if _is_instances(node.target, address):
            _, steps = split_traversal(node.each)
            if steps and isinstance(steps[0], tree.GetAttr):
                return {steps[0].name}
        case tree.For() if _is_instances(node.collection, address):
            return _attributes_of_element(node)
    return None


def _is_block(expr: Expr, address: Address) -> bool:
    return traversal(unwrap(expr)) == tuple(address.reference.split("."))


def _is_instances(expr: Expr, address: Address) -> bool:
    match unwrap(expr):
        case tree.Call(name="values", arguments=[block]):
            return _is_block(block, address)
    return _is_block(expr, address)


def _attributes_of_element(loop: tree.For) -> set[str] | None:
    attributes = set()
    for expr in (loop.key, loop.value, loop.condition):
        if expr is None:
            continue
        for reference in references(expr):
            if reference.root != loop.value_name:
                continue
            if not reference.names:
                return None
            attributes.add(str(reference.steps[0]))
    return attributes
