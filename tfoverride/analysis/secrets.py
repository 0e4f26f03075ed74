"""Which values, and which ranges of source text, are secret.

A block counts as sensitive if any layer says so, since an override can turn that off.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfoverride.analysis.secret_names import is_secret_name, secrets_in_text
from tfoverride.analysis.unparsed import Range, secrets_in_unparsed
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.module.address import Address, address_of, referenced_address
from tfoverride.module.forms import flag_value
from tfoverride.module.schema import BodySchema
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children, is_constant, plain_text, traversal, unwrap, walk
from tfoverride.values.types import BOOL, STRING
from tfoverride.values.value import Mark, Value, map_value, object_value

_VALUE_OF = {"variable": ("default", "type"), "output": ("value",), "locals": ("value",)}
_HIDING_CALLS = ("sensitive", "core::sensitive", "bcrypt", "rsadecrypt")


class Secrets:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._declared: dict[str, set[Address]] = {}
        self._feeding: dict[str, set[Address]] = {}
        self._ranges: dict[Item, list[Range]] = {}
        self._owners: dict[Source, tuple[Merge, list[Item], bool]] = {}

    def mask(self, merge: Merge, target: Target, name: str, value: Value) -> Value:
        """`value`, with `MASKED` on whatever the engine would not hide but we do."""
        if self.hides(merge, target, name):
            is_declared = target.address in self._declared_in(merge)
            return value.marked(Mark.MASKED) if is_declared else _masked(value)
        return _masked_inside(value)

    def hides(self, merge: Merge, target: Target, name: str) -> bool:
        """Whether a whole setting is secret. `name` is dotted inside nested blocks."""
        address = target.address
        if address.type in _VALUE_OF:
            return name in _VALUE_OF[address.type] and self._is_secret(merge, address)
        *parents, last = name.split(".")
        schema = target.schema
        for parent in parents:
            schema = schema and schema.nested(parent)
        return last in self._secret_inputs(merge, target) or _is_secret_argument(last, schema)

    def ranges(self, span: Span) -> list[Range]:
        """The secret ranges that touch `span`, sorted and joined."""
        source, start, end = span
        merge, items, is_whole = self._owner(source)
        found = [] if is_whole else secrets_in_unparsed(source, items, self._names(merge))
        for item in items:
            first, last = min(item.start, item.header.start), item.end
            if merge and first <= end and source.text.rfind("\n", 0, start) <= last:
                if item not in self._ranges:
                    self._ranges[item] = list(self._in_top_level(merge, item))
                found += self._ranges[item]
        joined: list[Range] = []
        for first, last in sorted(found):
            if joined and first <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(last, joined[-1][1])
            elif first < end and last > start:
                joined.append((first, last))
        return joined

    def _owner(self, source: Source) -> tuple[Merge | None, list[Item], bool]:
        """A file of no module, such as a tfvars file, counts as one that could not be parsed."""
        if source not in self._owners:
            for merge in self._project.merges:
                for file in merge.module.files:
                    self._owners[file.source] = merge, file.items, file.is_whole
        return self._owners.get(source, (None, [], False))

    def _names(self, merge: Merge | None) -> list[str] | None:
        return merge and [address.names[-1] for address in self._declared_in(merge)]

    def _is_secret(self, merge: Merge, address: Address) -> bool:
        if address in self._declared_in(merge) or is_secret_name(address.names[-1]):
            return True
        return address in self._feeding_secrets(merge)

    def _declared_in(self, merge: Merge) -> set[Address]:
        if merge.directory not in self._declared:
            found = self._declared[merge.directory] = set()
            files = merge.module.files
            broken = [file.source.text for file in files if not file.is_whole]
            for block in (item for file in files for item in file.items):
                if isinstance(block, Block) and block.type in _VALUE_OF and block.labels:
                    flags = (block.argument("sensitive"), block.argument("ephemeral"))
                    # A flag that is malformed, or may be in a broken block, counts as set.
                    in_doubt = any(block.labels[0] in t and "sensitive" in t for t in broken)
                    if in_doubt or any(flag and flag_value(flag, True) for flag in flags):
                        found.add(address_of(block))
        return self._declared[merge.directory]

    def _feeding_secrets(self, merge: Merge) -> set[Address]:
        """The variables and locals that a secret setting takes whole: `password = local.x`."""
        if merge.directory in self._feeding:
            return self._feeding[merge.directory]
        found = self._feeding[merge.directory] = set()
        takes: dict[Address, list[Address]] = {}
        for target in merge.targets.values():
            for argument in arguments_in(target.bases + target.overrides):
                expr = unwrap(argument.expr)
                is_hidden = isinstance(expr, tree.Call) and expr.name in _HIDING_CALLS
                steps = traversal(children(expr)[0] if is_hidden and children(expr) else expr)
                if not steps or len(steps) != 2 or steps[0] not in ("var", "local"):
                    continue
                taken = referenced_address(steps)
                assert taken
                name = "value" if target.address.type == "locals" else argument.name
                takes.setdefault(target.address, []).append(taken)
                if is_hidden or self.hides(merge, target, name):
                    found.add(taken)
        pending = list(found)
        for address in pending:
            pending += [taken for taken in takes.get(address, ()) if taken not in found]
            found.update(takes.get(address, ()))
        return found

    def _secret_inputs(self, merge: Merge, call: Target) -> set[str]:
        if call.address.type != "module":
            return set()
        directories = {self._project.child_directory(merge, call, side) for side in Side}
        called = [self._project.merge(directory) for directory in directories if directory]
        secret = (address for child in called for address in self._declared_in(child))
        return {address.names[0] for address in secret if address.type == "variable"}

    def _in_top_level(self, merge: Merge, item: Item) -> Iterator[Range]:
        if isinstance(item, Argument):
            # Perhaps a line of a tfvars file, or a block in JSON under a wrong name.
            yield from _literals(item.expr)
            return
        address = address_of(item)
        target = merge.targets.get(address)
        for inner in item.body:
            if isinstance(inner, Argument) and item.type == "locals":
                yield from _in_argument(
                    inner, self._is_secret(merge, Address("locals", (inner.name,)))
                )
            elif isinstance(inner, Argument) and item.type in _VALUE_OF and item.labels:
                # Any name but these may be a misspelt `default`.
                is_value = inner.name not in ("description", "sensitive", "ephemeral", "nullable")
                yield from _in_argument(inner, is_value and self._is_secret(merge, address))
            else:
                inputs = self._secret_inputs(merge, target) if target else set()
                yield from _in_item(inner, target.schema if target else None, inputs)
        yield from _in_comments(item)


def _is_secret_argument(name: str, schema: BodySchema | None) -> bool:
    return is_secret_name(name) or bool(schema and schema.is_sensitive(name))


def _in_item(item: Item, schema: BodySchema | None, inputs: set[str]) -> Iterator[Range]:
    if isinstance(item, Argument):
        yield from _in_argument(item, item.name in inputs or _is_secret_argument(item.name, schema))
        return
    is_transparent = item.type in ("content", "_", "config")
    inner = schema if is_transparent else schema and schema.nested(item.name)
    names_a_secret = _names_a_secret(
        [(a.name, a.expr) for a in item.body if isinstance(a, Argument)]
    )
    for child in item.body:
        yield from _in_item(child, inner, inputs | {"value"} if names_a_secret else inputs)


def _names_a_secret(pairs: list[tuple[str | None, Expr]]) -> bool:
    """`{ name = "DB_PASSWORD", value = "..." }`"""
    labels = (plain_text(value) for key, value in pairs if key in ("name", "key"))
    return any(label and is_secret_name(label) for label in labels)


def _in_argument(argument: Argument, is_secret: bool) -> Iterator[Range]:
    if is_secret:
        is_switch = argument.name != "default" and _is_keyword(argument.expr)
        yield from () if is_switch else _literals(argument.expr)
        return
    for expr in walk(argument.expr):
        if isinstance(expr, tree.Call) and expr.name in _HIDING_CALLS:
            yield from _literals(expr)
        elif isinstance(expr, tree.ObjectExpr):
            pairs = [(plain_text(key), value) for key, value in expr.items]
            for key, value in pairs:
                is_named = key == "value" and _names_a_secret(pairs)
                if key and (is_named or is_secret_name(key)) and not _is_keyword(value):
                    yield from _literals(value)
        elif isinstance(expr, tree.Literal) and isinstance(expr.value, str):
            span = expr.span.in_file
            if expr.source.is_json or expr.source.within:
                yield from [span[1:]] if secrets_in_text(expr.value) else ()
            else:
                yield from ((span.start + a, span.start + b) for a, b in secrets_in_text(span.text))
        elif isinstance(expr, tree.Invalid):
            yield expr.start, expr.end
        if isinstance(expr, tree.Template) and "PRIVATE KEY-----" in expr.span.text:
            yield expr.span.in_file[1:]


def _is_keyword(expr: Expr) -> bool:
    return isinstance(expr, tree.Literal) and (expr.value == "" or not isinstance(expr.value, str))


def _literals(expr: Expr) -> Iterator[Range]:
    """What `expr` writes out. References and function names tell nothing, and so stay."""
    if isinstance(expr, tree.Literal) and expr.value is None:
        return
    if isinstance(expr, tree.Template | tree.Invalid) or is_constant(expr):
        yield expr.span.in_file[1:]
    elif isinstance(expr, tree.Call) and expr.name == "object":
        # In a type, only the defaults of `optional()` are data.
        calls = (c for c in walk(expr) if isinstance(c, tree.Call) and c.name == "optional")
        yield from (found for call in calls for d in call.arguments[1:] for found in _literals(d))
    elif traversal(expr) is None:
        for child in children(expr):
            yield from _literals(child)


def _in_comments(block: Block) -> Iterator[Range]:
    """A secret that was commented out."""
    if not block.source.is_json:
        for comment in re.finditer(r"(?:#|(?<!:)//|/\*).*", block.span.text):
            if found := secrets_in_text(comment[0]):
                yield block.start + comment.start() + found[0][0], block.start + comment.end()


def _masked(value: Value) -> Value:
    is_switch = value.is_null or value.type is BOOL or value.data == ""
    return value if is_switch else value.marked(Mark.MASKED)


def _masked_inside(value: Value) -> Value:
    data = value.data
    if value.type is STRING and isinstance(data, str):
        return _masked(value) if secrets_in_text(data) else value
    if value.type.kind == "set" and value.is_known:
        # The elements of a set hold no marks of their own.
        is_secret = any(_masked_inside(element).deep_marks for element in value.elements)
        return _masked(value) if is_secret else value
    if not isinstance(data, dict):
        return value.map_elements(_masked_inside) if isinstance(data, tuple) else value
    labels = (data[key].data for key in ("name", "key") if key in data)
    is_pair = any(isinstance(label, str) and is_secret_name(label) for label in labels)
    inner = {
        key: _masked(v)
        if is_secret_name(key) or (is_pair and key == "value")
        else _masked_inside(v)
        for key, v in data.items()
    }
    if all(inner[key] is data[key] for key in data):
        return value
    is_map = value.type.kind == "map"
    return (map_value(value.type.element, inner) if is_map else object_value(inner)).marked(
        value.marks
    )
