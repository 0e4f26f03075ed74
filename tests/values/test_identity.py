"""Two unknowns with one identity are equal, whatever the inputs turn out to be."""

from random import Random

import pytest

from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.scope import Runtime, Scope
from tfoverride.source import Source
from tfoverride.syntax.parser import parse_expression
from tfoverride.values.identity import Difference, difference
from tfoverride.values.printing import to_data
from tfoverride.values.types import ANY
from tfoverride.values.unknown import named
from tfoverride.values.value import from_python, unknown

# How to write a text, a list of texts, a map of texts and a flag from others.
FORMS = {
    "T": """ "a" ; "b" ; t ; u ; upper(T) ; "${T}-${T}" ; (F ? T : T) ; L[0] ; M["a"] ; M[T] ;
        element(L, 0) ; element(L, 1) ; join(T, L) ; try(M.b, T) ; lookup(M, T, T) ;
        coalesce(T, T) ; "%{ for each in L }${each}${T}%{ endfor }" ; jsonencode(M) """,
    "L": """ l ; [T, T] ; concat(L, L) ; keys(M) ; values(M) ; [for x in L : "${x}${T}"] ;
        [for x in L : T if F] ; [for k, v in M : k] ; [for k, v in M : v] ; (F ? L : L) ;
        [for x in L : { a = x, b = T }][*].a ; [for x in L : { a = x, b = T }][*].b ; sort(L) """,
    "M": """ m ; { a = T, b = T } ; { (T) = T } ; merge(M, M) ; merge(M, {}) ; try(M, M) ;
        { for k, v in M : k => T } ; { for k, v in M : k => v if F } """,
    "F": " f ; true ; false ; (T == T) ; (F && F) ; (F || F) ; !F ; contains(L, T) ; can(M.b) ",
}
FORMS = {kind: [form.strip() for form in forms.split(";")] for kind, forms in FORMS.items()}
INPUTS = [
    {"t": "a", "u": "b", "l": ["a", "c"], "m": {"a": "b"}, "f": True},
    {"t": "b", "u": "x", "l": ["y", "b", "a"], "m": {"a": "z", "b": "a"}, "f": False},
]


def expression(kind, choices, depth=0):
    """The same choices give the same text, so that one other choice gives a near one."""
    forms = FORMS[kind]
    if depth > 2:
        forms = [form for form in forms if FORMS.keys().isdisjoint(form)]
    form = forms[next(choices) % len(forms)]
    return "".join(expression(c, choices, depth + 1) if c in FORMS else c for c in form)


def value(text, inputs=None):
    def resolve(reference):
        name = reference.root
        return from_python(inputs[name]) if inputs else unknown(ANY, name, identity=named(name)), 0

    try:
        return evaluate(parse_expression(Source("test.tf", text)), Scope(Runtime(), resolve))
    except EvalError:
        return None


@pytest.mark.parametrize("seed", range(4))
def test_what_is_called_the_same_is_the_same(seed):
    random = Random(seed)
    same = 0
    for _ in range(250):
        choices = [random.randrange(1000) for _ in range(200)]
        kind = random.choice("TLM")
        one = expression(kind, iter(choices))
        choices[random.randrange(8)] += 1
        other = expression(kind, iter(choices))
        pending = [value(one), value(other)]
        if one == other or None in pending or difference(*pending) is not Difference.SAME:
            continue
        same += 1
        for inputs in INPUTS:
            results = [value(one, inputs), value(other, inputs)]
            assert None in results or to_data(results[0]) == to_data(results[1]), (one, other)
    assert same
