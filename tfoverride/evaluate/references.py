"""What each setting refers to, and whether the engines allow it. Nothing here evaluates."""

from collections.abc import Iterable
from functools import lru_cache

from tfoverride.diagnostics import Label
from tfoverride.engines import Engine
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.failures import Failure, Kind
from tfoverride.evaluate.habits import HABITS
from tfoverride.lang.references import Reference, references
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.rules.resources import lost_to_enabled
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import RESOURCE_TYPES, TYPE_OF_PREFIX, Address
from tfoverride.module.grammar import PROVIDER_BODY, ArgumentKind, BlockSchema
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.walk import traversal
from tfoverride.wording import did_you_mean

_NOUNS = {"variable": "input variable", "locals": "local value", "module": "module"}
_SETTINGS = ("workspace", "applying")
_BUILT_IN = {
    "count": ("index",),
    "each": ("key", "value"),
    "path": ("module", "root", "cwd"),
    "self": (),
}


def is_built_in(root: str, engine: Engine) -> bool:
    return root in _BUILT_IN or root in HABITS[engine].own_names


def named_block(reference: Reference) -> tuple[Address, int] | None:
    """The block that a reference starts with, and how many steps name it."""
    taken = 2 if reference.root in RESOURCE_TYPES else 1
    return _named(reference.root, reference.steps[:taken]) if reference.names >= taken else None


@lru_cache(maxsize=4096)
def _named(root: str, steps: tuple[str | int, ...]) -> tuple[Address, int]:
    names, taken = tuple(map(str, steps)), len(steps)
    if root in TYPE_OF_PREFIX or root in RESOURCE_TYPES:
        return Address(TYPE_OF_PREFIX.get(root, root), names), taken
    return Address("resource", (root, *names)), taken


def named_output(reference: Reference, call: Target, side: Side) -> str | None:
    """The one output that `module.NAME...` asks for, if its constant steps say."""
    repeated = meta_arguments.repetition(call, side)
    position = 2 if repeated and repeated[0] != meta_arguments.ENABLED else 1
    step = reference.steps[position] if position < len(reference.steps) else None
    return step if isinstance(step, str) and (position == 2 or reference.names > 1) else None


def kind_of(target: Target, entry: Entry) -> ArgumentKind | None:
    shape = _shape_around(target, entry)
    return shape.arguments.get(entry.items[0].name, shape.rest)


def _shape_around(target: Target, entry: Entry) -> BlockSchema:
    shape = target.grammar
    for parent in entry.parents[1:]:
        shape = shape.blocks.get(parent.type, PROVIDER_BODY)
    return shape


def iterator_name(dynamic: Block) -> str:
    chosen = dynamic.argument("iterator")
    return (chosen and (traversal(chosen.expr) or ("",))[0]) or dynamic.name


def entry_references(
    target: Target, slot: Slot, entry: Entry, generated: bool = True
) -> list[Reference]:
    """Without `generated`, this leaves out the content of `dynamic` blocks."""
    if entry.argument and (not slot.is_meta or slot == meta_arguments.DEPENDS_ON):
        return list(references(entry.argument.expr))
    found: list[Reference] = []

    def collect(items: Iterable[Item], shape: BlockSchema, bound: frozenset[str]) -> None:
        for item in items:
            if isinstance(item, Argument):
                if shape.arguments.get(item.name, shape.rest) is ArgumentKind.EXPRESSION:
                    found.extend(each for each in references(item.expr) if each.root not in bound)
            elif item.type != "dynamic":
                collect(item.body, shape.blocks.get(item.type, PROVIDER_BODY), bound)
            else:
                collect([p for p in item.body if p.name == "for_each"], PROVIDER_BODY, bound)
                inside = [p for p in item.body if generated and p.name in ("labels", "content")]
                collect(inside, PROVIDER_BODY, bound | {iterator_name(item)})

    collect(entry.items, _shape_around(target, entry), frozenset())
    return found


def invalid_reference(
    reference: Reference, merge: Merge, side: Side, user: Target | None, slot: Slot
) -> Failure | None:
    """What is wrong with a reference that `user` makes in `slot`."""
    if is_built_in(reference.root, merge.engine):
        return _invalid_built_in_reference(reference, side, user, slot)
    named = named_block(reference)
    if named is None:
        message = f"Invalid reference: `{reference.root}` must be followed by a name"
        return _invalid(message, reference, "put it in quotes if it is meant as text")
    address, taken = named
    target = merge.targets.get(address)
    if target is None:
        noun = _NOUNS.get(address.type, "resource")
        message = f"Reference to undeclared {noun}: `{address.reference}` is not declared"
        alike = (other.address.reference for other in merge.of_type(address.type))
        help = did_you_mean(address.reference, alike, "declare it in a base file")
        return _invalid(message, reference, help)
    if address.type in RESOURCE_TYPES and len(reference.steps) > taken:
        return _invalid_resource_reference(reference, taken, target, side)
    return None


def _invalid(message: str, reference: Reference, help: str, *related: Label) -> Failure:
    return Failure(Kind.REFERENCE, message, reference.span, related, help, is_static=True)


def _invalid_built_in_reference(
    reference: Reference, side: Side, user: Target | None, slot: Slot
) -> Failure | None:
    root = reference.root
    if root == "self":
        message = 'Invalid "self" reference: `self` does not exist here'
        help = "only provisioners, connections and postconditions can use `self`"
        return None if slot in meta_arguments.SEES_SELF else _invalid(message, reference, help)
    allowed = _BUILT_IN.get(root, _SETTINGS)
    if not reference.names or reference.steps[0] not in allowed:
        choices = " or ".join(f"`{root}.{name}`" for name in allowed)
        return _invalid(f'Invalid "{root}" attribute', reference, f"write {choices}")
    if root not in ("count", "each"):
        return None
    needed = meta_arguments.COUNT if root == "count" else meta_arguments.FOR_EACH
    found = (
        meta_arguments.repetition(user, side)
        if user and slot not in meta_arguments.REPETITION
        else None
    )
    if found and found[0] == needed:
        return None
    context = "non-counted context" if root == "count" else "context without for_each"
    message = f'Reference to "{root}" in {context}: no `{needed.name}` is in effect here'
    if found is None:
        return _invalid(message, reference, f"set `{needed.name}`, or do without `{root}`")
    help = f"an override cannot remove `{found[1].name}`; change the base, or do without `{root}`"
    return _invalid(message, reference, help, Label(found[1].header, "this is in effect"))


def _invalid_resource_reference(
    reference: Reference, taken: int, target: Target, side: Side
) -> Failure | None:
    found = meta_arguments.repetition(target, side)
    repeats = found[1] if found and found[0] != meta_arguments.ENABLED else None
    if found and not repeats and side is Side.AFTER:
        repeats = lost_to_enabled(target)
    name, has_key = target.address.reference, reference.names == taken
    if repeats and not has_key:
        message = f"Missing resource instance key: `{name}` has `{repeats.name}` set"
        help = f"name one instance, as in `{name}[{'0' if repeats.name == 'count' else 'KEY'}]`"
        return _invalid(message, reference, help, Label(repeats.header, "set here"))
    if has_key and not repeats:
        message = f"Unexpected resource instance key: `{name}` has no `count` or `for_each`"
        return _invalid(message, reference, "remove the key")
    steps, schema = reference.steps[taken + has_key :], target.schema
    if schema and steps and not schema.knows(str(steps[0])):
        message = f"Unsupported attribute: `{name}` has no attribute `{steps[0]}`"
        help = did_you_mean(str(steps[0]), schema.attributes, "see the provider's documentation")
        return _invalid(message, reference, help)
    return None
