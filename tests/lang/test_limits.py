import base64
import gzip

import pytest

from tfoverride.engines import OPENTOFU
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.lang.scope import Runtime
from tfoverride.values.budget import Budget, LimitExceeded
from tfoverride.values.value import from_python


def repeated(seed, step, times=60):
    text = "x"
    for _ in range(times):
        text = f"[for x in [{step}] : {text}][0]"
    return f"[for x in [{seed}] : {text}][0]"


LONG = repeated('"ab"', '"${x}${x}"', 15)
ALIASES = "a0: &a0 1\\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\\n" for i in range(60))
BOMBS = {
    "large literal": ("1e999999999", "digits"),
    "small literal": ("1e-999999999", "digits"),
    "binary exponent": ('tonumber("1p99999999999")', "digits"),
    "squaring": (repeated("10", "x * x"), "digits"),
    "doubling string": (repeated('"ab"', '"${x}${x}"'), "characters"),
    "doubling tuple": (repeated("1", "[x, x]"), "parts"),
    "doubling object": (repeated("1", "{ a = x, b = x }"), "parts"),
    "doubling unknown": (repeated("1", 'uuid() == "" ? [x, x] : [x, x]'), "parts"),
    "deep tuple": (repeated("1", "[[[[[[[[[[x]]]]]]]]]]"), "nesting"),
    "format width": ('format("%999999999s", "a")', "characters"),
    "format precision": ('format("%.9999999f", 1)', "digits"),
    "indent": ('indent(999999999, "\\n")', "characters"),
    "replace": (f'replace({LONG}, "", {LONG})', "characters"),
    "join": (f'join({LONG}, split("", {LONG}))', "characters"),
    "product": ("setproduct(range(1024), range(1024), range(1024))", "parts"),
    "yaml aliases": (f'yamldecode("{ALIASES}")', "parts"),
    "yaml depth": (f'yamldecode("{"[" * 600}")', "nesting"),
    "json depth": (f'jsondecode("{"[" * 100_000}")', "nesting"),
    "combining marks": (repeated('"\\u0323\\u0301"', '"${x}${x}"'), "combining"),
    "endless template": (
        '[for t in ["$${templatestring(t, { t = t })}"] : templatestring(t, { t = t })]',
        "nesting",
    ),
}


@pytest.mark.parametrize(("text", "limit"), BOMBS.values(), ids=BOMBS)
def test_a_bomb_stops_at_a_named_limit_that_try_cannot_hide(run, text, limit):
    with pytest.raises(LimitExceeded, match=limit) as raised:
        run(f"try({text}, 0)", Runtime(OPENTOFU))
    assert raised.value.span.source.path == "test.tf"


def test_gunzip_stops_at_the_string_limit(run):
    packed = base64.b64encode(gzip.compress(bytes(11_000_000))).decode()
    with pytest.raises(LimitExceeded, match="characters"):
        run("base64gunzip(packed)", Runtime(OPENTOFU), packed=packed)


def test_expressions_share_one_budget(run):
    runtime = Runtime(budget=Budget(1500))
    text = "length([for x in items : x])"
    assert run(text, runtime, items=[1] * 1000).data == 1000
    with pytest.raises(LimitExceeded, match="1,500 evaluation steps"):
        run(text, runtime, items=[1] * 1000)


def test_picking_from_a_large_collection_is_not_charged_for_its_size(run):
    table = from_python({f"k{i}": [i] * 10 for i in range(300)})
    text = "[for k in keys(table) : lookup(table, k)[0] + length(table)]"
    assert run(text, Runtime(budget=Budget(10_000)), table=table).data[0].data == 300


def test_a_constant_has_a_budget_too(parse):
    text = "0"
    for _ in range(9):
        text = f"[for x in [1, 2, 3, 4, 5, 6, 7, 8, 9] : 1 if {text} == null]"
    with pytest.raises(LimitExceeded, match="steps"):
        evaluate_constant(parse(text))


def test_running_out_of_stack_is_a_limit(run, monkeypatch):
    monkeypatch.setattr("tfoverride.limits.STACK_FRAMES", 1000)
    with pytest.raises(LimitExceeded, match="nested"):
        run(" + ".join(["1"] * 1500))
