"""Type constraints, with the defaults of their optional attributes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import starmap
from typing import cast

from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.lang.function_names import may_be_newer
from tfoverride.records import Record, replace
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import walk
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import identity_of
from tfoverride.values.text import nfc
from tfoverride.values.types import (
    ANY,
    BOOL,
    COLLECTIONS,
    NUMBER,
    PRIMITIVES,
    STRING,
    Type,
    list_of,
    map_of,
    object_of,
    set_of,
    tuple_of,
)
from tfoverride.values.unknown import Aspect, Identity, Step, derived
from tfoverride.values.value import (
    Value,
    object_value,
    open_object,
    rebuilt,
    tuple_value,
    unknown,
    within_limit,
)

_KEYWORDS = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": ANY}
_COLLECTIONS = {"list": list_of, "set": set_of, "map": map_of}


class Constraint(Record):
    """A type constraint, with the defaults of its optional attributes.

    `children` has the parts that hold defaults: by name, by position, or `None` for all.
    `newer` names a type constructor that only a newer engine can have.
    """

    type: Type
    defaults: Mapping[str, Value] = {}
    children: Mapping[str | int | None, Constraint] = {}
    newer: str = ""

    @property
    def has_defaults(self) -> bool:
        return bool(self.defaults or self.children or self.newer)

    def apply_defaults(self, value: Value) -> Value:
        """Fill in optional attributes that are missing or null. Do this before converting."""
        if self.newer and not value.is_null:
            reason = f"only a newer engine can have the type `{self.newer}`"
            identity = derived(self.newer, identity_of(value))
            return unknown(ANY, reason, identity=identity).marked(value.deep_marks)
        if not self.has_defaults or value.is_null or value.type.kind in PRIMITIVES:
            return value
        if value.is_open:
            identity = self._filled(identity_of(value))
            return open_object(value.data.attributes, value.reason, identity).marked(value.marks)
        if not value.is_known:
            return rebuilt(value, replace(value.data, identity=self._filled(identity_of(value))))
        if isinstance(value.data, dict):
            given = dict(value.data)
            for name, default in self.defaults.items():
                if name not in given or given[name].is_null:
                    given[name] = default
            parts = within_limit(starmap(self._inside, given.items()))
            filled = object_value(dict(zip(given, parts, strict=True)))
        else:
            filled = tuple_value(within_limit(starmap(self._inside, enumerate(value.data))))
        if value.type.kind in COLLECTIONS and filled.data:
            # The engines keep the kind of collection if the filled elements still share a type.
            with suppress(ConversionError):
                filled = convert(filled, Type(value.type.kind, (ANY,)))
        return filled.marked(value.marks) if filled.data else value

    def _filled(self, given: Identity) -> Identity:
        """The identity of an unknown with these defaults. A part depends only on its own."""

        def part(step: Step) -> Identity:
            found = given.part(step)
            if isinstance(step, str) and step in self.defaults:
                found = derived(found, identity_of(self.defaults[step]))
            child = self.children.get(None) or self.children.get(cast(str, step))
            return child._filled(found) if child and step is not Aspect.KEYS else found

        steps = [Aspect.ELEMENT if key is None else key for key in (*self.defaults, *self.children)]
        return derived(given, *map(part, steps)).with_parts(part)

    def _inside(self, key: str | int, element: Value) -> Value:
        child = self.children.get(None) or self.children.get(key)
        return child.apply_defaults(element) if child else element


UNTYPED = Constraint(ANY)
# Modules spell the same few types over and over.
_PARSED: dict[tuple[str, bool], Constraint] = {}
_MOST_REMEMBERED = 1000


def parse_constraint(expr: Expr) -> Constraint:
    """Read the `type` of a variable, where a bare `list` or `map` holds `any`."""
    key = expr.source.text[expr.start : expr.end], _is_ordinary(expr)
    if key not in _PARSED:
        if len(_PARSED) > _MOST_REMEMBERED:
            _PARSED.clear()
        _PARSED[key] = _variable_type(expr)
    return _PARSED[key]


def _variable_type(expr: Expr) -> Constraint:
    if isinstance(expr, tree.Variable) and expr.name in ("list", "map"):
        return Constraint(_COLLECTIONS[expr.name](ANY))
    if isinstance(expr, tree.Literal | tree.Template) and expr.span.text.startswith('"'):
        detail = "write the type without quotes, such as `string` or `list(string)`"
        raise EvalError(ErrorKind.QUOTED_TYPE, detail, expr.span)
    return parse_type(expr)


def _invalid(detail: str, expr: Expr) -> EvalError:
    return EvalError(ErrorKind.INVALID_TYPE, detail, expr.span)


def _holding(of: Type, children: Mapping[str | int | None, Constraint]) -> Constraint:
    return Constraint(of, {}, {key: child for key, child in children.items() if child.has_defaults})


def parse_type(expr: Expr) -> Constraint:
    match expr:
        case tree.Variable(name=name) if name in _KEYWORDS:
            return Constraint(_KEYWORDS[name])
        case tree.Call(name=name, arguments=[argument]) if name in _COLLECTIONS:
            element = parse_type(argument)
            return _holding(_COLLECTIONS[name](element.type), {None: element})
        case tree.Call(name="tuple", arguments=[tree.TupleExpr(items=items)]):
            parts = [parse_type(item) for item in items]
            return _holding(tuple_of(part.type for part in parts), dict(enumerate(parts)))
        case tree.Call(name="object", arguments=[tree.ObjectExpr() as body]):
            return _object(body)
        case tree.Call(name=name) if _may_be_newer(name) and _is_ordinary(expr):
            return Constraint(ANY, newer=name)
        case tree.Call(name=name) | tree.Variable(name=name):
            raise _invalid(_advice(name), expr)
    raise _invalid("a type is a keyword such as `string`, or a call such as `list(string)`", expr)


def newer_types(expr: Expr) -> Iterator[tree.Call]:
    """The constructors in a type that no known engine has."""
    calls = (node for node in walk(expr) if isinstance(node, tree.Call))
    return (call for call in calls if _may_be_newer(call.name))


def _may_be_newer(name: str) -> bool:
    return name not in _KEYWORDS and may_be_newer(name)


def _is_ordinary(expr: Expr) -> bool:
    return expr.span.in_file.source.is_ordinary


def _advice(name: str) -> str:
    if name in _KEYWORDS:
        return f"`{name}` takes no arguments"
    if name in _COLLECTIONS:
        return f"`{name}` takes one element type, as in `{name}(string)`"
    return {
        "tuple": "`tuple` takes one list of types, as in `tuple([string, number])`",
        "object": "`object` takes one map of types, as in `object({ name = string })`",
        "optional": "`optional` takes an object attribute's type, and perhaps a default",
    }.get(name, f"`{name}` is not a type")


def _object(body: tree.ObjectExpr) -> Constraint:
    parts: dict[str, Constraint] = {}
    optional = []
    defaults = {}
    for key, expr in body.items:
        if not isinstance(key, tree.BareKey):
            raise _invalid("an attribute of an object type is a plain name, with no quotes", key)
        name = nfc(key.name)
        if name in parts:
            raise _invalid(f"the attribute `{name}` is declared twice", key)
        match expr:
            case tree.Call(name="optional", arguments=[inner, *rest]) if len(rest) <= 1:
                parts[name] = parse_type(inner)
                optional.append(name)
                if rest:
                    defaults[name] = _default(rest[0], parts[name].type)
            case _:
                parts[name] = parse_type(expr)
    of = object_of({name: part.type for name, part in parts.items()}, optional)
    return replace(_holding(of, dict(parts.items())), defaults=defaults)


def _default(expr: Expr, of: Type) -> Value:
    try:
        return convert(evaluate_constant(expr), of)
    except ConversionError as error:
        raise EvalError(ErrorKind.INVALID_OPTIONAL_DEFAULT, str(error), expr.span) from None
