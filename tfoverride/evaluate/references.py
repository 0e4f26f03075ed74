"""Whether the engines allow a reference. Nothing here evaluates."""

from tfoverride.diagnostics import Label
from tfoverride.engines import Engine
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.failures import Failure, FailureKind
from tfoverride.facts.references import named_block
from tfoverride.lang.references import Reference
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.rules.resources import lost_to_enabled
from tfoverride.merge.slots import Slot
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.syntax.body import Argument
from tfoverride.syntax.tree import Number
from tfoverride.syntax.walk import is_empty, unwrap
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
    return root in _BUILT_IN or root in engine.object_names


def why_opaque(root: str, merge: Merge, user: Target | None) -> str | None:
    """Why nothing is known of what a reference starts with, if that is a newer engine's object."""
    if root in merge.module.unknown_block_types:
        return f"only a newer engine can have `{root}` blocks"
    if root == "caller" and user and user.address.type == "action":
        return "`caller` is whichever resource triggers the action"
    return None


def _keyed_by(target: Target, side: Side) -> Argument | None:
    """The `count` or `for_each` that gives the instances of a block their keys."""
    repetition = meta_arguments.repetition(target, side)
    if repetition is None or repetition.slot == meta_arguments.ENABLED:
        return None
    return repetition.argument


def invalid_reference(
    reference: Reference, merge: Merge, side: Side, user: Target | None, slot: Slot
) -> Failure | None:
    """What is wrong with a reference that `user` makes in `slot`."""
    if is_built_in(reference.root, merge.engine):
        return _invalid_built_in_reference(reference, side, user, slot)
    if why_opaque(reference.root, merge, user):
        return None
    named = named_block(reference)
    if named is None:
        detail = f"`{reference.root}` must be followed by a name"
        help = "put it in quotes if it is meant as text"
        return _invalid("Invalid reference", detail, reference, help)
    address, taken = named
    target = merge.targets.get(address)
    if target is None:
        noun = _NOUNS.get(address.type, "resource")
        detail = f"`{address.reference}` is not declared"
        alike = merge.references_by_type.get(address.type, ())
        help = did_you_mean(address.reference, alike, "declare it in a base file")
        return _invalid(f"Reference to undeclared {noun}", detail, reference, help)
    if address.type in RESOURCE_TYPES and len(reference.steps) > taken:
        return _invalid_resource_reference(reference, taken, target, side)
    return None


def _invalid(
    summary: str, detail: str, reference: Reference, help: str, *related: Label
) -> Failure:
    at = reference.span
    return Failure(FailureKind.REFERENCE, summary, detail, at, related, help, is_static=True)


def _invalid_built_in_reference(
    reference: Reference, side: Side, user: Target | None, slot: Slot
) -> Failure | None:
    root = reference.root
    if root == "self":
        if slot in meta_arguments.SEES_SELF:
            return None
        help = "only provisioners, connections and postconditions can use `self`"
        return _invalid('Invalid "self" reference', "`self` does not exist here", reference, help)
    allowed = _BUILT_IN.get(root, _SETTINGS)
    if not reference.names or reference.steps[0] not in allowed:
        choices = " or ".join(f"`{root}.{name}`" for name in allowed)
        return _invalid(f'Invalid "{root}" attribute', "", reference, f"write {choices}")
    if root not in ("count", "each"):
        return None
    needed = meta_arguments.COUNT if root == "count" else meta_arguments.FOR_EACH
    repetition = None
    if user and slot not in meta_arguments.REPETITION:
        repetition = meta_arguments.repetition(user, side)
    if repetition and repetition.slot == needed:
        return None
    context = "non-counted context" if root == "count" else "context without for_each"
    summary = f'Reference to "{root}" in {context}'
    detail = f"no `{needed.name}` is in effect here"
    if repetition is None:
        return _invalid(summary, detail, reference, f"set `{needed.name}`, or do without `{root}`")
    other = repetition.argument
    help = f"an override cannot remove `{other.name}`; change the base, or do without `{root}`"
    return _invalid(summary, detail, reference, help, Label(other.header, "this is in effect"))


def _invalid_resource_reference(
    reference: Reference, taken: int, target: Target, side: Side
) -> Failure | None:
    repeats = _keyed_by(target, side)
    if not repeats and side is Side.AFTER and meta_arguments.repetition(target, side):
        repeats = lost_to_enabled(target)
    name = target.address.reference
    has_key = reference.names == taken
    if repeats and not has_key:
        summary = "Missing resource instance key"
        detail = f"`{name}` has `{repeats.name}` set"
        help = _advice_on_key(name, repeats)
        return _invalid(summary, detail, reference, help, Label(repeats.header, "set here"))
    if has_key and not repeats:
        detail = f"`{name}` has no `count` or `for_each`"
        return _invalid("Unexpected resource instance key", detail, reference, "remove the key")
    steps = reference.steps[taken:]
    if has_key:
        steps = steps[1:]
    schema = target.schema
    if schema and steps and not schema.knows(str(steps[0])):
        detail = f"`{name}` has no attribute `{steps[0]}`"
        help = did_you_mean(str(steps[0]), schema.attributes, "see the provider's documentation")
        return _invalid("Unsupported attribute", detail, reference, help)
    return None


def _advice_on_key(name: str, repeats: Argument) -> str:
    """How to refer to an instance. It suggests no key that may not exist."""
    written = unwrap(repeats.expr)
    if repeats.name != "count":
        if is_empty(written):
            return "it has no instances, so override this reference too"
        return f"name one instance, as in `{name}[KEY]`"
    at_most_one = f"`one({name}[*].ATTRIBUTE)`, which is null with no instance"
    if not isinstance(written, Number):
        return f"write {at_most_one}, or name one as in `{name}[INDEX]`"
    if written.digits.strip("0."):
        return f"name one instance, as in `{name}[0]`"
    return f"it has no instances, so override this reference too, or write {at_most_one}"
