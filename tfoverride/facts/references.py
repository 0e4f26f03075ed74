"""What each setting refers to and calls, found without evaluating it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tfoverride.lang.references import Reference, references
from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Entry, Slot, meta_slot
from tfoverride.module.address import Address, leading_address
from tfoverride.module.grammar import PROVIDER_BODY, ArgumentKind, BlockSchema
from tfoverride.records import remembered
from tfoverride.syntax.body import Argument, Item, arguments_in, iterator_name
from tfoverride.syntax.tree import Call
from tfoverride.syntax.walk import walk


@remembered
def references_in(target: Target, slot: Slot, side: Side = Side.AFTER) -> list[Reference]:
    """The references that the engines follow in one setting."""
    if side is Side.BEFORE and not target.layers:
        return references_in(target, slot, Side.AFTER)
    entry = target.entry(slot, side)
    return entry_references(target, slot, entry) if entry else []


def named_block(reference: Reference) -> tuple[Address, int] | None:
    """The block that a reference starts with, and how many steps name it."""
    return _named(reference.root, reference.steps, reference.names)


@lru_cache(maxsize=4096)
def _named(root: str, steps: tuple[str | int, ...], names: int) -> tuple[Address, int] | None:
    found = leading_address([root, *map(str, steps[:names])])
    if found is None:
        return None
    address, length = found
    return address, length - 1


def named_output(reference: Reference, call: Target, side: Side) -> str | None:
    """The one output that `module.NAME...` asks for, if its constant steps say."""
    # In `module.NAME[KEY].OUTPUT`, the key stands between the two names.
    has_keys = call.argument("count", side) or call.argument("for_each", side)
    steps = reference.steps[2:] if has_keys else reference.steps[1 : reference.names]
    if steps and isinstance(steps[0], str):
        return steps[0]
    return None


def kind_of(target: Target, entry: Entry) -> ArgumentKind | None:
    grammar = _grammar_around(target, entry)
    return grammar.arguments.get(entry.items[0].name, grammar.rest)


def _grammar_around(target: Target, entry: Entry) -> BlockSchema:
    grammar = target.grammar
    for parent in entry.parents[1:]:
        grammar = grammar.blocks.get(parent.type, PROVIDER_BODY)
    return grammar


def entry_references(
    target: Target, slot: Slot, entry: Entry, generated: bool = True
) -> list[Reference]:
    """Without `generated`, this leaves out the content of `dynamic` blocks."""
    if entry.argument and (not slot.is_meta or slot == meta_slot("depends_on")):
        return references(entry.argument.expr)
    found: list[Reference] = []

    def collect(items: Iterable[Item], grammar: BlockSchema, bound: frozenset[str]) -> None:
        for item in items:
            if isinstance(item, Argument):
                if grammar.arguments.get(item.name, grammar.rest) is ArgumentKind.EXPRESSION:
                    found.extend(each for each in references(item.expr) if each.root not in bound)
            elif item.type not in grammar.blocks and grammar.rest is None:
                continue  # Only a newer engine knows what the names in its own block mean.
            elif item.type != "dynamic":
                collect(item.body, grammar.blocks.get(item.type, PROVIDER_BODY), bound)
            else:
                collect([p for p in item.body if p.name == "for_each"], PROVIDER_BODY, bound)
                inside = [p for p in item.body if generated and p.name in ("labels", "content")]
                collect(inside, PROVIDER_BODY, bound | {iterator_name(item)})

    collect(entry.items, _grammar_around(target, entry), frozenset())
    return found


def calls_in(entry: Entry, pattern: str) -> Iterator[Call]:
    """Its calls of the functions whose names match."""
    for argument in arguments_in(entry.items):
        for expr in walk(argument.expr):
            if isinstance(expr, Call) and re.fullmatch(pattern, expr.name):
                yield expr
