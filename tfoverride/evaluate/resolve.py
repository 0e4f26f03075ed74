"""The value of each kind of reference. `invalid_reference` has already passed every one."""

from __future__ import annotations

import os

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall, UnreadModule
from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock, ModuleInstance, Trace
from tfoverride.evaluate.nested_blocks import Steps
from tfoverride.evaluate.references import is_built_in, named_block
from tfoverride.evaluate.schemas import Planner
from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.references import Reference
from tfoverride.lang.scope import Scope
from tfoverride.merge.model import Side
from tfoverride.merge.rules.resources import lost_to_enabled
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address
from tfoverride.values.types import ANY, BOOL, NUMBER, STRING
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


class Resolver:
    """Resolves for one computation, and records in its `trace` each setting that it reads."""

    __slots__ = ("instance", "module", "trace")

    def __init__(
        self, trace: Trace, module: ModuleInstance, instance: BlockInstance | None
    ) -> None:
        self.trace = trace
        self.module = module
        self.instance = instance

    @property
    def scope(self) -> Scope:
        return Scope(self.module.context.environment, self.resolve)

    def resolve(self, reference: Reference) -> tuple[Value, int]:
        root, steps = reference.root, reference.steps
        if is_built_in(root, self.module.call.merge.engine):
            if root == "self" and self.instance:
                return self._member(self.instance, steps)
            return self._built_in(root, steps), 1
        named = named_block(reference)
        block = self.module.find(named[0]) if named else None
        assert named and block
        address, taken = named
        if address.type in ("variable", "locals"):
            return self.trace.read(block.only.setting(meta_arguments.VALUE), steps[taken:]), taken
        value, further = self._instances(block, steps[taken:])
        return value, taken + further

    def _built_in(self, root: str, steps: Steps) -> Value:
        context = self.module.context
        name = steps[0]
        if root in ("count", "each"):
            return self._repetition(root, steps)
        if root != "path":
            if name == "applying":
                return unknown(BOOL, "it differs between plan and apply").marked(Mark.EPHEMERAL)
            return string(context.selected_workspace)
        if name == "cwd":
            return string(os.path.abspath(context.root_directory).replace(os.sep, "/"))
        return string(self.module.call.module_path if name == "module" else ".")

    def _repetition(self, root: str, steps: Steps) -> Value:
        assert self.instance
        key, block = self.instance.key, self.instance.block
        if isinstance(key, int):
            return int64(key)
        if not isinstance(key, str):
            of = NUMBER if root == "count" else STRING if steps[0] == "key" else ANY
            reason = self.trace.read(block.expansion).reason
            return unknown(of, reason or f"it differs between the instances of `{block.name}`")
        collection = block.expansion.value
        if steps[0] == "key" or collection.type.kind == "set":
            return string(key).marked(collection.marks)
        self.trace.read(block.expansion, (key, *steps[1:]))
        element: Value = collection.data[key]
        return element.marked(collection.marks)

    def _instances(self, block: EvaluatedBlock, steps: Steps) -> tuple[Value, int]:
        if block.repetition is None:
            return self._member(block.only, steps)
        if self.module.context.side is Side.AFTER and lost_to_enabled(block.target):
            self.trace.read(block.expansion)
            return unknown(ANY, f"`{block.name}` has both `enabled` and `for_each`"), 0
        instances = block.instances or {}
        if None in instances:
            return self._member(instances[None], steps)
        if steps and steps[0] in instances:
            value, taken = self._member(instances[steps[0]], steps[1:])
            return value, taken + 1
        key_type = {meta_arguments.COUNT: int, meta_arguments.FOR_EACH: str}.get(
            block.repetition[0]
        )
        if steps and block.instances is not None and type(steps[0]) is key_type:
            self.trace.read(block.expansion)
            raise EvalError(
                ErrorKind.INVALID_INDEX, f"`{block.name}` has no instance with this key"
            )
        return self.trace.read(block.unexpanded.setting(meta_arguments.ALL_INSTANCES), steps), 0

    def _member(self, instance: BlockInstance, steps: Steps) -> tuple[Value, int]:
        """Evaluates only the argument or output that the steps name, if they name one."""
        block, name = instance.block, steps[0] if steps else None
        if isinstance(name, str) and block.type == "module":
            child = block.child
            if isinstance(child, UnreadModule):
                return self.trace.read(instance.setting(meta_arguments.COMPUTED)), 1
            if output := instance.enter(child).find(Address("output", (name,))):
                return self.trace.read(output.only.setting(meta_arguments.VALUE), steps[1:]), 1
        elif isinstance(name, str) and (found := self._attribute(instance, name, steps[1:])):
            return found[0].marked(_own_marks(block)), found[1] + 1
        return self.trace.read(instance.setting(meta_arguments.OBJECT)), 0

    def _attribute(
        self, instance: BlockInstance, name: str, rest: Steps
    ) -> tuple[Value, int] | None:
        target, slot = instance.block.target, Slot((name,), is_meta=False)
        schema, entry = target.schema, target.entry(slot, self.module.context.side)
        if schema and name not in schema.attributes and name not in schema.block_types:
            return None
        written = self.trace.read(instance.setting(slot), rest) if entry else None
        if schema:
            value = Planner(schema, computed_reason(instance.block)).member(schema, name, written)
            if value.reason and value is not written:
                self.trace.read(instance.setting(meta_arguments.COMPUTED), (name,))
            if (target.address.names[0], name) == _BUILT_IN_ID:
                value = unknown(STRING, value.reason, not_null=True)
            return value, 0
        if entry and entry.argument and written and not written.is_null:
            # The provider may turn a tuple into a set, or a number into a string.
            self.trace.approximate |= written.type is not STRING and written.is_known
            return written, 0
        pending = self.trace.read(instance.setting(meta_arguments.COMPUTED))
        if written and type(written.data) is tuple and rest:
            # Only a list of blocks can be indexed, and only a single block has attributes.
            taken = int(isinstance(rest[0], int))
            position = int(rest[0]) if taken else 0
            if 0 <= position < len(written.data) and (taken or len(written.data) == 1):
                return self._open_block(written.data[position], pending.reason), taken
        return pending.marked(written.deep_marks if written else 0), 0

    def _open_block(self, block: Value, reason: str) -> Value:
        known = {n: v for n, v in block.data.items() if not (v.is_null or v.type.parts)}
        self.trace.approximate = True
        return open_object(known, reason).marked(block.marks | (block.deep_marks & Mark.MASKED))

    def whole_instance(self, instance: BlockInstance) -> Value:
        block = instance.block
        if block.type == "module":
            return self._outputs(instance, block.child)
        schema = block.target.schema
        if schema:
            names = [*schema.attributes, *schema.block_types]
        else:
            names = [slot.name for slot in instance.slots]
        found = {name: pair[0] for name in names if (pair := self._attribute(instance, name, ()))}
        if schema:
            return object_value(found).marked(_own_marks(block))
        pending = self.trace.read(instance.setting(meta_arguments.COMPUTED))
        return open_object(found, pending.reason).marked(_own_marks(block))

    def _outputs(self, instance: BlockInstance, child: ModuleCall | UnreadModule) -> Value:
        if isinstance(child, UnreadModule):
            return open_object(
                {}, self.trace.read(instance.setting(meta_arguments.COMPUTED)).reason
            )
        module = instance.enter(child)
        outputs = {t.address.names[0]: module.block(t).only for t in child.merge.of_type("output")}
        return object_value(
            {n: self.trace.read(o.setting(meta_arguments.VALUE)) for n, o in outputs.items()}
        )

    def all_instances(self, block: EvaluatedBlock) -> Value:
        """A tuple for `count`, an object for `for_each`, and null for `enabled = false`."""
        assert block.repetition
        expansion = self.trace.read(block.expansion)
        if block.instances is None:
            self.trace.read(block.unexpanded.setting(meta_arguments.COMPUTED))
            return unknown(ANY, expansion.reason)
        objects = {
            k: self.trace.read(i.setting(meta_arguments.OBJECT)) for k, i in block.instances.items()
        }
        if block.repetition[0] == meta_arguments.ENABLED:
            return objects.get(None, NULL)
        if block.repetition[0] == meta_arguments.COUNT:
            return tuple_value(objects.values())
        named = object_value({str(key): value for key, value in objects.items()})
        return named.marked(expansion.marks & Mark.MASKED)


def _own_marks(block: EvaluatedBlock) -> int:
    return Mark.EPHEMERAL if block.type == "ephemeral" else 0


def computed_reason(block: EvaluatedBlock) -> str:
    type = block.type
    if type == "module":
        child = block.child
        return child.reason if isinstance(child, UnreadModule) else block.expansion.value.reason
    if type == "resource":
        return f"an attribute of `{block.name}` is known only after apply"
    return f"only the provider can read `{block.name}`"
