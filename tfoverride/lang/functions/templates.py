"""Templates in files and strings."""

from contextlib import suppress
from functools import lru_cache

from tfoverride.lang.errors import BadReference, EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.functions.call import CallError, Param, function
from tfoverride.lang.functions.filesystem import read_text
from tfoverride.lang.references import Reference, references, split_steps
from tfoverride.lang.scope import Scope
from tfoverride.source import Source
from tfoverride.syntax import tree
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_template
from tfoverride.values.budget import LimitExceeded, check_depth
from tfoverride.values.convert import convert
from tfoverride.values.identity import identity_of
from tfoverride.values.text import is_identifier
from tfoverride.values.types import ANY, MAPPINGS, STRING
from tfoverride.values.unknown import derived
from tfoverride.values.value import Value, string, unknown


@lru_cache(maxsize=32)
def _parse(text: str, position: int | None) -> tuple[tree.Expr, list[Reference]]:
    try:
        # A template file may call a newer engine's function, as an ordinary file may. A string
        # may not, since it can be a secret and the reason for the unknown would name the function.
        is_file = position is None
        template = parse_template(Source("template", text, is_ordinary=is_file))
    except ParseError as problem:
        line = problem.diagnostic.at.span.line
        raise CallError(f"the template has a syntax error on line {line}", position) from None
    return template, list(references(template))


def _no_references(reference: Reference) -> tuple[Value, int]:
    raise BadReference("Unknown variable", "a template sees only the variables it is given")


def _render(
    scope: Scope, text: Value, variables: Value, barred: frozenset[str], position: int | None
) -> Value:
    """A marked template's own words, even its names, stay out of messages."""
    check_depth(scope.depth)
    scope.runtime.budget.spend(20 + text.size + 4 * text.data.count("{"))
    template, used = _parse(text.data, position)
    if variables.type.kind not in MAPPINGS:
        raise CallError("a map or an object is required", 1)
    if not all(map(is_identifier, variables.data)):
        raise CallError("every key must be a valid name", 1)
    for reference in used:
        if reference.root not in variables.data:
            name = "a key" if text.marks else f"`{reference.root}`"
            line = reference.span.line
            raise CallError(f"it lacks {name}, which line {line} of the template uses", 1)
    inner = Scope(scope.runtime, _no_references, variables.data, barred, scope.depth + 1)
    try:
        result = evaluate(template, inner)
    except EvalError as error:
        line = error.span.line if error.span else 1
        cause = error.summary if text.marks or scope.depth else error
        raise CallError(f"line {line} of the template: {cause}") from None
    except LimitExceeded as exceeded:
        # The place to report is the call, since the template's text may be a secret.
        exceeded.span = None
        raise
    if result.is_null and not scope.runtime.engine.null_templates:
        raise CallError("the result of the template is null")
    return result.marked(text.marks)


@function(Param(STRING, marks=True), Param(unknown=True, untyped=True), scoped=True, is_costly=True)
def templatefile(scope: Scope, path: Value, variables: Value) -> Value:
    if not variables.is_known:
        # The engines do not look at the file yet, but the result is another if its text is.
        written = ""
        with suppress(CallError):
            written = read_text(scope, path.data)
        identity = derived("templatefile", written, identity_of(variables))
        return unknown(ANY, variables.reason, identity=identity).marked(path.marks)
    text = string(read_text(scope, path.data)).marked(path.marks)
    return _render(scope, text, variables, scope.runtime.engine.barred_in_templatefile, None)


def _check_reference(node: tree.Call, scope: Scope) -> None:
    if scope.runtime.engine.strict_templatestring and node.arguments:
        start, _ = split_steps(node.arguments[0])
        if not isinstance(start, tree.Variable):
            raise CallError("the template must be a reference to a string defined elsewhere", 0)


@function(
    Param(marks=True),
    Param(marks=True),
    returns=STRING,
    scoped=True,
    check=_check_reference,
    is_costly=True,
)
def templatestring(scope: Scope, template: Value, variables: Value) -> Value:
    engine = scope.runtime.engine
    if engine.strict_templatestring and template.type is not STRING:
        raise CallError("a string is required", 0)
    text = convert(template, STRING)
    result = _render(scope, text, variables, engine.barred_in_templatestring, 0)
    if engine.strict_templatestring:
        return convert(result, STRING).marked(variables.deep_marks)
    return result.marked(variables.marks)
