"""Functions that take expressions rather than values."""

from collections.abc import Iterator, Sequence

from tfoverride.lang.constraints import parse_type
from tfoverride.lang.errors import EvalError
from tfoverride.lang.functions.call import CallError, check_arity, expand, special_form
from tfoverride.lang.references import make_reference, split_steps, static_key
from tfoverride.lang.run import Run
from tfoverride.lang.scope import Scope
from tfoverride.syntax import tree
from tfoverride.syntax.walk import unwrap
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import identity_of
from tfoverride.values.types import ANY, BOOL, without_optional
from tfoverride.values.unknown import Identity, derived, one_of
from tfoverride.values.value import Value, boolean, unknown


def _attempts(run: Run, node: tree.Call, scope: Scope) -> Iterator[tuple[Value, list[EvalError]]]:
    """Each argument's value and errors, worked out only when it is asked for."""
    plain = node.arguments[:-1] if node.expands else node.arguments
    for argument in plain:
        yield run.attempt(argument, scope)
    if not node.expands:
        return
    expanded = expand(run.value(node.arguments[-1], scope))
    if isinstance(expanded, Value):
        yield expanded, []
    else:
        for value in expanded:
            yield value, []


@special_form
def try_(run: Run, node: tree.Call, scope: Scope) -> Value:
    last = ""
    for position, (value, errors) in enumerate(_attempts(run, node, scope)):
        if errors:
            last = f"; the last gave: {errors[0].summary}"
        elif value.is_wholly_known or value.is_open:
            return value
        elif position < len(node.arguments) and _is_id(node.arguments[position], value, scope):
            if value.is_known:
                return value
            return unknown(ANY, value.reason, identity=identity_of(value))
        else:
            # Once it is known, it may turn out to fail.
            identity = _first_sound(run, value, node.arguments[position + 1 :], scope)
            return unknown(ANY, value.reason, identity=identity)
    raise CallError(f"no expression succeeded{last}")


def _is_id(expr: tree.Expr, value: Value, scope: Scope) -> bool:
    """Whether it is the `id` of objects that exist, which a plan knows and cannot fail on."""
    whole = unwrap(expr)
    last = whole.each if isinstance(whole, tree.Splat) else whole
    if not (isinstance(last, tree.GetAttr) and last.name == "id") or identity_of(value).after_apply:
        return False
    start, steps = split_steps(whole.target if isinstance(whole, tree.Splat) else whole)
    if not (scope.resolver and isinstance(start, tree.Variable)) or start.name in scope.bindings:
        return False
    reference = make_reference(start, steps, list(map(static_key, steps)))
    if start.name == "module" or len(reference.steps) < len(steps):
        return False
    found, taken = scope.resolver(reference)
    if taken < len(steps) or not isinstance(whole, tree.Splat):
        return taken == len(steps)
    are_objects = found.is_known and all(each.is_known or each.is_open for each in found.elements)
    return are_objects and isinstance(last.target, tree.SplatItem)


def _first_sound(run: Run, value: Value, others: Sequence[tree.Expr], scope: Scope) -> Identity:
    """The identity of a `try` whose first sound argument is not wholly known."""
    first = identity_of(value)
    if first.after_apply:
        # The plan has one unknown for the whole, whichever parts of it are known.
        return derived("try", first, uses_all=value.is_known)
    return one_of("try", [first, *(identity_of(run.probe(expr, scope)) for expr in others)])


@special_form
def can(run: Run, node: tree.Call, scope: Scope) -> Value:
    attempts = list(_attempts(run, node, scope))
    check_arity(node, len(attempts), 1)
    value, errors = attempts[0]
    if errors or value.is_wholly_known or value.is_open:
        return boolean(not errors)
    return unknown(BOOL, value.reason)


@special_form
def convert_(run: Run, node: tree.Call, scope: Scope) -> Value:
    check_arity(node, len(node.arguments), 2)
    value = run.value(node.arguments[0], scope)
    constraint = parse_type(node.arguments[1])
    run.budget.spend(value.size)
    if not value.is_known and not value.is_open:
        identity = identity_of(constraint.apply_defaults(value))
        of = without_optional(constraint.type)
        return unknown(of, value.reason, identity=identity).marked(value.marks)
    try:
        filled = constraint.apply_defaults(value.unmarked())
        return convert(filled, constraint.type).marked(value.deep_marks)
    except ConversionError as error:
        raise CallError(str(error), 0) from None
