"""The value of each kind of reference. `invalid_reference` has already passed every one."""

from __future__ import annotations

import os

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall, UnreadModule
from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock, ModuleInstance, Trace
from tfoverride.evaluate.references import is_built_in, why_opaque
from tfoverride.evaluate.schemas import IndexedResource, Planner, in_provider_type, known_when_unset
from tfoverride.facts.references import named_block
from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.references import Reference
from tfoverride.lang.scope import Scope
from tfoverride.merge.model import Side
from tfoverride.merge.rules.resources import lost_to_enabled
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.providers.model import BodySchema
from tfoverride.syntax.parts import Path
from tfoverride.values.identity import identified, identity_of
from tfoverride.values.types import ANY, BOOL, NUMBER, STRING, Type
from tfoverride.values.unknown import Aspect, Identity, Step, derived, named, one_of
from tfoverride.values.value import (
    NULL,
    Mark,
    Value,
    int64,
    object_value,
    open_object,
    string,
    tuple_value,
    unknown,
)

# The built-in provider promises that this is never null.
_BUILT_IN_ID = ("terraform_data", "id")
# A plan gives this the type of `input`, and so knows its keys or its length.
_BUILT_IN_OUTPUT = ("terraform_data", "output")
_REPETITION_TYPES: dict[str | int, Type] = {"index": NUMBER, "key": STRING, "value": ANY}
_KEY_TYPES = {meta_arguments.COUNT: int, meta_arguments.FOR_EACH: str}


class Resolver:
    """Gives the references of one computation their values, and records them in its `trace`.

    A method that returns a value and a number tells how many of the steps that value accounts for.
    """

    __slots__ = ("instance", "module", "trace")

    def __init__(
        self, trace: Trace, module: ModuleInstance, instance: BlockInstance | None
    ) -> None:
        self.trace = trace
        self.module = module
        self.instance = instance

    @property
    def scope(self) -> Scope:
        return Scope(self.module.call.runtime, self.resolve)

    def resolve(self, reference: Reference) -> tuple[Value, int]:
        root = reference.root
        steps = reference.steps
        if is_built_in(root, self.module.context.engine):
            if root == "self" and self.instance:
                return self.member(self.instance, steps)
            return self._built_in(root, steps), 1
        user = self.instance.target if self.instance else None
        if reason := why_opaque(root, self.module.call.merge, user):
            return unknown(ANY, reason, identity=named(root)), 0
        found = named_block(reference)
        block = self.module.find(found[0]) if found else None
        assert found and block
        address, taken = found
        if address.type in ("variable", "locals"):
            return self.trace.read(block.only.setting(meta_arguments.VALUE), steps[taken:]), taken
        value, further = self._instances(block, steps[taken:])
        return value, taken + further

    def _built_in(self, root: str, steps: Path) -> Value:
        context = self.module.context
        name = steps[0]
        if root in ("count", "each"):
            return self._repetition(steps)
        if name == "applying":
            reason = "it differs between plan and apply"
            return unknown(BOOL, reason, identity=named(name)).marked(Mark.EPHEMERAL)
        if name == "workspace":
            return string(context.selected_workspace)
        if name == "cwd":
            return string(os.path.abspath(context.root_directory).replace(os.sep, "/"))
        return string(self.module.call.module_path if name == "module" else ".")

    def _repetition(self, steps: Path) -> Value:
        """The value of `count.index`, `each.key` or `each.value`."""
        assert self.instance
        key = self.instance.key
        block = self.instance.block
        if isinstance(key, int):
            return int64(key)
        if not isinstance(key, str):
            of = _REPETITION_TYPES[steps[0]]
            expansion = self.trace.read(block.expansion)
            reason = expansion.reason or f"it differs between the instances of `{block.name}`"
            # An instance keeps its key, whichever others come and go.
            identity = named("key", len(block.call.path))
            if steps[0] == "value":
                identity = one_of(identity, [identity_of(expansion).part(Aspect.ELEMENT)])
            return unknown(of, reason, identity=identity)
        collection = block.expansion.value
        if steps[0] == "key" or collection.type.kind == "set":
            return string(key).marked(collection.marks)
        self.trace.read(block.expansion, (key, *steps[1:]))
        element: Value = collection.data[key]
        return element.marked(collection.marks)

    def _instances(self, block: EvaluatedBlock, steps: Path) -> tuple[Value, int]:
        if block.repetition is None:
            return self.member(block.only, steps)
        if self.module.context.side is Side.AFTER and lost_to_enabled(block.target):
            self.trace.read(block.expansion)
            return unknown(ANY, f"`{block.name}` has both `enabled` and `for_each`"), 0
        instances = block.instances or {}
        if None in instances:
            return self.member(instances[None], steps)
        if steps and steps[0] in instances:
            value, taken = self.member(instances[steps[0]], steps[1:])
            return value, taken + 1
        # A key of another type may still name an instance, once the evaluator has converted it.
        key_type = _KEY_TYPES.get(block.repetition.slot)
        if steps and block.instances is not None and type(steps[0]) is key_type:
            self.trace.read(block.expansion)
            raise EvalError(
                ErrorKind.INVALID_INDEX, f"`{block.name}` has no instance with this key"
            )
        return self.trace.read(block.unexpanded.setting(meta_arguments.ALL_INSTANCES), steps), 0

    def member(self, instance: BlockInstance, steps: Path) -> tuple[Value, int]:
        """Evaluates only the argument or output that the steps name, if they name one."""
        block = instance.block
        name = steps[0] if steps else None
        if isinstance(name, str) and block.type == "module":
            child = block.child
            if isinstance(child, UnreadModule):
                return self.trace.read(instance.setting(meta_arguments.COMPUTED), steps), 0
            if output := instance.enter(child).find(Address("output", (name,))):
                return self.trace.read(output.only.setting(meta_arguments.VALUE), steps[1:]), 1
        elif isinstance(name, str) and (found := self._attribute(instance, name, steps[1:])):
            value, taken = found
            return value.marked(_own_marks(block)), taken + 1
        return self.trace.read(instance.setting(meta_arguments.OBJECT)), 0

    def _attribute(
        self, instance: BlockInstance, name: str, rest: Path
    ) -> tuple[Value, int] | None:
        """An attribute of a resource, and how many of the steps in `rest` that accounts for."""
        target = instance.target
        if target.schema and not target.schema.knows(name):
            return None
        value, taken = self._known_of_attribute(instance, name, rest)
        if value.is_anonymous:
            computed = self.trace.read(instance.setting(meta_arguments.COMPUTED), (name,))
            identity = identity_of(computed).part(name)
            value = identified(value, identity.part(rest[0]) if taken else identity)
        return value, taken

    def _known_of_attribute(
        self, instance: BlockInstance, name: str, rest: Path
    ) -> tuple[Value, int]:
        """As `_attribute`, with no identity yet for the parts that the provider decides."""
        schema = instance.target.known_schema
        reason = computed_reason(instance.block)
        written, entry = self._argument(instance, Slot((name,), is_meta=False), rest)
        if schema and schema.is_exact:
            attribute = (instance.target.address.names[0], name)
            if attribute == _BUILT_IN_ID:
                return unknown(STRING, reason, not_null=True), 0
            if attribute == _BUILT_IN_OUTPUT:
                given, _ = self._argument(instance, Slot(("input",), is_meta=False), ())
                output = unknown(given.type if given else ANY, reason)
                # The keys of a secret are a secret too.
                has_secret_keys = given and given.deep_marks and given.type.parts
                return output.marked(Mark.MASKED if has_secret_keys else 0), 0
            return Planner(schema, reason).member(schema, name, written), 0
        if written and entry and entry.blocks and (found := _selected_block(written, rest)):
            nested, taken = found
            self.trace.approximate = True
            return _open_block(nested, schema, name, reason), taken
        # A written argument is taken as it is, unless the provider forgets it.
        is_write_only = schema and schema.is_write_only(name)
        if written and entry and entry.argument and not written.is_null and not is_write_only:
            # The provider may turn a tuple into a set, or a number into a string.
            self.trace.approximate |= written.type is not STRING and written.is_known
            return in_provider_type(schema, name, written), 0
        if schema and (value := IndexedResource(schema, reason).member(schema, name, written)):
            self.trace.approximate = True
            return value, 0
        return unknown(ANY, reason).marked(written.deep_marks if written else 0), 0

    def _argument(
        self, instance: BlockInstance, slot: Slot, rest: Path
    ) -> tuple[Value | None, Entry | None]:
        """The value and the text of an argument, as the object has it once it is planned."""
        entry = instance.block.entry(slot)
        written = self.trace.read(instance.setting(slot), rest) if entry else None
        state = instance.module.evaluator.state
        kept = state.kept_argument(instance, slot) if state else None
        if kept is None:
            return written, entry
        if kept_entry := kept.block.entry(slot):
            return kept.value.marked(written.marks if written else 0), kept_entry
        return None, None

    def whole_instance(self, instance: BlockInstance) -> Value:
        block = instance.block
        if block.type == "module":
            return self._outputs(instance, block.child)
        attributes = {}
        for name in _attribute_names(instance):
            if found := self._attribute(instance, name, ()):
                attributes[name], _ = found
        marks = _own_marks(block)
        if block.target.schema:
            return object_value(attributes).marked(marks)
        pending = self.trace.read(instance.setting(meta_arguments.COMPUTED))
        return open_object(attributes, pending.reason, identity_of(pending)).marked(marks)

    def _outputs(self, instance: BlockInstance, child: ModuleCall | UnreadModule) -> Value:
        if isinstance(child, UnreadModule):
            pending = self.trace.read(instance.setting(meta_arguments.COMPUTED))
            return open_object({}, pending.reason, identity_of(pending))
        module = instance.enter(child)
        outputs = {}
        for target in child.merge.of_type("output"):
            (name,) = target.address.names
            outputs[name] = self.trace.read(module.block(target).only.setting(meta_arguments.VALUE))
        return object_value(outputs)

    def all_instances(self, block: EvaluatedBlock) -> Value:
        """A tuple for `count`, an object for `for_each`, and null for `enabled = false`."""
        assert block.repetition
        expansion = self.trace.read(block.expansion)
        if block.instances is None:
            computed = self.trace.read(block.unexpanded.setting(meta_arguments.COMPUTED))
            identity = _unknown_instances(block, identity_of(computed))
            return unknown(ANY, expansion.reason, identity=identity)
        objects = {
            key: self.trace.read(instance.setting(meta_arguments.OBJECT))
            for key, instance in block.instances.items()
        }
        if block.repetition.slot == meta_arguments.ENABLED:
            return objects.get(None, NULL)
        if block.repetition.slot == meta_arguments.COUNT:
            return tuple_value(objects.values())
        named = object_value({str(key): value for key, value in objects.items()})
        return named.marked(expansion.marks & Mark.MASKED)


def _selected_block(blocks: Value, rest: Path) -> tuple[Value, int] | None:
    """The nested block that `rest` leads into, and how many of its steps that takes."""
    if type(blocks.data) is not tuple or not rest:
        return None
    # Only a list of blocks can be indexed, and only a single block has attributes.
    step = rest[0]
    if isinstance(step, int):
        return (blocks.data[step], 1) if 0 <= step < len(blocks.data) else None
    return (blocks.data[0], 0) if len(blocks.data) == 1 else None


def _attribute_names(instance: BlockInstance) -> list[str]:
    """The attributes of a resource that anything may be known about."""
    schema = instance.target.known_schema
    if schema and schema.is_exact:
        return schema.names
    written = [slot.name for slot in instance.slots]
    if schema is None:
        return written
    return list(dict.fromkeys(written + known_when_unset(schema)))


def _open_block(block: Value, schema: BodySchema | None, name: str, reason: str) -> Value:
    """One of the nested blocks called `name`, with no exact schema."""
    known = {
        inner: value
        for inner, value in block.data.items()
        if not (value.is_null or value.type.parts)
    }
    if schema and (nested := schema.nested(name)):
        known |= IndexedResource(schema, reason).members(nested, block)
    return open_object(known, reason).marked(block.marks | (block.deep_marks & Mark.MASKED))


def _unknown_instances(block: EvaluatedBlock, computed: Identity) -> Identity:
    """The identity of all the instances of a block, where it is unknown which there are."""
    instance = block.unexpanded
    keys = identity_of(block.expansion.value).part(Aspect.KEYS)

    def member(step: Step) -> Identity:
        if not isinstance(step, str):
            return derived(whole, step)
        value, taken = Resolver(Trace(), block.module, instance).member(instance, (step,))
        return identity_of(value) if taken else identity_of(value).part(step)

    def element(step: Step) -> Identity:
        if step is Aspect.KEYS:
            return keys
        return one_of(derived(keys, step), [whole.with_parts(member)])

    # The digest leaves out the arguments, since few are ever asked for.
    whole = computed.with_parts(member, side=block.module.evaluator)
    if instance.entered:
        whole = identity_of(instance.setting(meta_arguments.OBJECT).value)
    if block.repetition and block.repetition.slot == meta_arguments.ENABLED:
        return one_of(keys, [whole.with_parts(member)])
    return derived(keys, whole).with_parts(element)


def _own_marks(block: EvaluatedBlock) -> int:
    return Mark.EPHEMERAL if block.type == "ephemeral" else 0


def computed_reason(block: EvaluatedBlock) -> str:
    """Why what only a provider or an unread module can tell about a block is unknown."""
    if block.type == "module":
        child = block.child
        return child.reason if isinstance(child, UnreadModule) else block.expansion.value.reason
    if block.type == "resource":
        return f"an attribute of `{block.name}` is known only after apply"
    return f"only the provider can read `{block.name}`"
