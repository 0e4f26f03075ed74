"""Which blocks, settings and expressions are secret.

A block counts as sensitive if any layer says so, since an override can turn that off.
"""

from collections.abc import Collection, Iterable, Iterator

from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.merge.sources import provider_source
from tfoverride.module.address import (
    RESOURCE_TYPES,
    TERRAFORM_BLOCK,
    Address,
    address_of,
    referenced_address,
)
from tfoverride.module.argument_kinds import flag_value
from tfoverride.providers.schema import BodySchema
from tfoverride.secrets.names import is_secret_name, labels_a_secret, may_name_a_secret
from tfoverride.secrets.unparsed import FLAGS, gaps, words_in
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children, plain_text, traversal, unwrap

_VALUE_OF = {"variable": ("default", "type"), "output": ("value",), "locals": ("value",)}
# Any other name in a variable or an output may be a misspelt `default` or `value`.
_NOT_VALUES = ("description", "nullable", "validation", "precondition", "depends_on", *FLAGS)
_HIDING_CALLS = ("sensitive", "core::sensitive", "bcrypt", "rsadecrypt")
_PASSING_CALLS = ("coalesce", "try", "tostring", "trimspace", "chomp", "base64encode")


class SecretSettings:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._declared: dict[str, set[Address]] = {}
        self._feeding: dict[str, set[Address]] = {}
        self._inputs: dict[Target, set[str]] = {}

    def hides(self, merge: Merge, target: Target, name: str) -> bool:
        """Whether a whole setting is secret. `name` is dotted inside nested blocks."""
        address = target.address
        if address.type in _VALUE_OF:
            return name in _VALUE_OF[address.type] and self.is_secret(merge, address)
        *parents, last = name.split(".")
        schema = target.schema
        for parent in parents:
            schema = schema and schema.nested(parent)
        return last in self._secret_inputs(merge, target) or _is_secret_argument(last, schema)

    def is_secret(self, merge: Merge, address: Address) -> bool:
        """Whether the value of a variable, a local or an output is."""
        if address in self.declared(merge) or is_secret_name(address.names[-1]):
            return True
        return address in self.feeding(merge)

    def expressions(self, merge: Merge, block: Block) -> Iterator[Expr]:
        """The outermost secret expressions of a top-level block."""
        address = address_of(block)
        if block.type in _VALUE_OF and (block.labels or block.type == "locals"):
            for item in block.body:
                owner = Address("locals", (item.name,)) if block.type == "locals" else address
                is_value = block.type == "locals" or item.name not in _NOT_VALUES
                yield from _in_item(item, None, is_value and self.is_secret(merge, owner))
            return
        target = merge.targets.get(address)
        inputs = self._secret_inputs(merge, target) if target else ()
        schema = target.schema if target else self._unmatched_schema(merge, address)
        yield from _in_body(block.body, schema, inputs)

    def declared(self, merge: Merge) -> set[Address]:
        """The variables and outputs that are sensitive or ephemeral."""
        if merge.directory not in self._declared:
            found = self._declared[merge.directory] = set()
            # A flag that is malformed, or may be in a broken block, counts as set.
            in_doubt = {w for words in unread_words(merge) if words & FLAGS for w in words}
            for block in _blocks(merge):
                if block.type in _VALUE_OF and block.labels:
                    flags = filter(None, map(block.argument, FLAGS))
                    if block.labels[0] in in_doubt or any(flag_value(f, True) for f in flags):
                        found.add(address_of(block))
        return self._declared[merge.directory]

    def feeding(self, merge: Merge) -> set[Address]:
        """The variables and locals that a secret takes whole: `password = local.x`."""
        if merge.directory in self._feeding:
            return self._feeding[merge.directory]
        # Empty for now, which also ends the recursion through `expressions` or a module cycle.
        found = self._feeding[merge.directory] = set()
        referring = [block for block in _blocks(merge) if self._may_feed(merge, block)]
        pending = [a for b in referring for e in self.expressions(merge, b) for a in _taken(e)]
        while pending:
            address = pending.pop()
            if address not in found and (target := merge.targets.get(address)):
                found.add(address)
                arguments = arguments_in(target.bases + target.overrides)
                if address.type == "locals":
                    pending += [taken for each in arguments for taken in _taken(each.expr)]
        return found

    def _may_feed(self, merge: Merge, block: Block) -> bool:
        """A search of the text, which spares most blocks a walk of their expressions."""
        text = block.span.text
        if "var." not in text and "local." not in text:
            return False
        if block.type == "module" or block.json or self._project.schemas.is_given:
            return True
        return (
            may_name_a_secret(text)
            or any(call in text for call in _HIDING_CALLS)
            or address_of(block) in self.declared(merge)
        )

    def _secret_inputs(self, merge: Merge, call: Target) -> Collection[str]:
        if call.address.type != "module":
            return ()
        if call not in self._inputs:
            directories = {self._project.child_directory(merge, call, side) for side in Side}
            called = [self._project.merge(directory) for directory in directories if directory]
            secret = (a for child in called for a in self.declared(child) | self.feeding(child))
            self._inputs[call] = {a.names[0] for a in secret if a.type == "variable"}
        return self._inputs[call]

    def _unmatched_schema(self, merge: Merge, address: Address) -> BodySchema | None:
        unmatched = next(
            (unmatched for unmatched in merge.unmatched_blocks if unmatched.address == address),
            None,
        )
        if not (unmatched and address.names and address.type in (*RESOURCE_TYPES, "provider")):
            return None
        source = provider_source(unmatched, merge.targets.get(TERRAFORM_BLOCK))
        return self._project.schemas.find(source, address.type, address.names[0])


def unread_words(merge: Merge) -> Iterator[set[str]]:
    """The words of each stretch of a module's text that could not be parsed."""
    for file in merge.module.files:
        for start, end in () if file.is_whole else gaps(file.source, list(file.items)):
            yield words_in(file.source.text[start:end])


def inside(expr: Expr, schema: BodySchema | None = None) -> Iterator[Expr]:
    """The secret parts of an expression. With a `schema`, it may be blocks written in JSON."""
    pending = [(expr, schema)]
    while pending:
        expr, schema = pending.pop()
        if isinstance(expr, tree.Call) and expr.name in _HIDING_CALLS:
            yield expr
        elif isinstance(expr, tree.ObjectExpr):
            keys = [plain_text(key) for key, _ in expr.items]
            pairs = list(zip(keys, expr.items, strict=True))
            is_pair = "value" in keys and labels_a_secret((k, plain_text(v)) for k, (_, v) in pairs)
            for name, (key, value) in pairs:
                if name and ((is_pair and name == "value") or _is_secret_argument(name, schema)):
                    yield from _unless_switch(value)
                else:
                    pending += (
                        (key, None),
                        (value, schema and (schema.nested(name or "") or schema)),
                    )
        else:
            pending += [(child, schema) for child in children(expr)]


def is_switch(expr: Expr) -> bool:
    """`true`, `false`, `null` and `""` turn a secret on or off, and are none themselves."""
    return isinstance(expr, tree.Literal) and expr.value in (True, False, None, "")


def _blocks(merge: Merge) -> Iterator[Block]:
    return (item for file in merge.module.files for item in file.items if isinstance(item, Block))


def _is_secret_argument(name: str, schema: BodySchema | None) -> bool:
    return is_secret_name(name) or bool(schema and schema.is_sensitive(name))


def _in_body(
    body: Iterable[Item], schema: BodySchema | None, secret: Collection[str]
) -> Iterator[Expr]:
    for item in body:
        yield from _in_item(
            item, schema, item.name in secret or _is_secret_argument(item.name, schema)
        )


def _in_item(item: Item, schema: BodySchema | None, is_secret: bool) -> Iterator[Expr]:
    if isinstance(item, Argument):
        if is_secret:
            yield from [item.expr] if item.name == "default" else _unless_switch(item.expr)
        else:
            yield from inside(item.expr, schema and schema.nested(item.name))
    elif is_secret:
        arguments = (a for a in arguments_in(item.body) if a.name != "iterator")
        yield from (expr for argument in arguments for expr in _unless_switch(argument.expr))
    else:
        is_transparent = item.type in ("content", "_", "config")
        inner = schema if is_transparent else schema and schema.nested(item.name)
        labels = ((a.name, plain_text(a.expr)) for a in item.body if isinstance(a, Argument))
        yield from _in_body(item.body, inner, ("value",) if labels_a_secret(labels) else ())


def _unless_switch(expr: Expr) -> list[Expr]:
    return [] if is_switch(expr) else [expr]


def _taken(expr: Expr) -> Iterator[Address]:
    """The variables and locals whose whole value `expr` may be."""
    expr = unwrap(expr)
    if isinstance(expr, tree.Conditional):
        yield from (*_taken(expr.then), *_taken(expr.otherwise))
    elif isinstance(expr, tree.Call) and expr.name in (*_HIDING_CALLS, *_PASSING_CALLS):
        yield from (taken for argument in expr.arguments for taken in _taken(argument))
    elif (steps := traversal(expr)) and len(steps) == 2 and steps[0] in ("var", "local"):
        yield from filter(None, [referenced_address(steps)])
