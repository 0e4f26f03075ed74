"""The secret parts of an expression, as far as its own text shows them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple, TypeGuard

from tfoverride.secrets.names import (
    LABELS,
    NO_SCHEMA,
    Rules,
    Secrecy,
    guess,
    guess_from_labels,
    is_pointer,
)
from tfoverride.secrets.origins import WHOLE, Origin, Path
from tfoverride.secrets.shapes import is_ordinary
from tfoverride.secrets.strings import known_text
from tfoverride.secrets.text import secret_words
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import (
    children,
    is_constant,
    is_empty,
    is_null,
    plain_text,
    traversal,
    unwrap,
    walk,
)

# Functions whose arguments are secret.
HIDING_CALLS = ("sensitive", "core::sensitive", "bcrypt", "rsadecrypt")


class Secret(NamedTuple):
    """An expression whose value is secret, or has a secret at `path`.

    With `is_part` it may be only a part of a secret, or be kept where secrets are.
    """

    expr: Expr
    secrecy: Secrecy = Secrecy.LIKELY
    is_part: bool = False
    path: Path = WHOLE

    @property
    def origin(self) -> Origin:
        return Origin(self.expr, self.path, self.is_part)


def secrets_in_expression(expr: Expr, rules: Rules = NO_SCHEMA) -> Iterator[Secret]:
    """The values of secret keys, the secret words of lists, and the calls that hide.

    `rules` has a schema where the expression may be blocks that are written in JSON.
    """
    pending = [(expr, rules)]
    while pending:
        expr, rules = pending.pop()
        if _is_hiding_call(expr):
            yield Secret(expr, Secrecy.DECLARED)
        if isinstance(expr, tree.ObjectExpr):
            label = label_secrecy((plain_text(key), value) for key, value in expr.items)
            for key, value in expr.items:
                name = known_text(key)
                secret = named_secret(name, value, rules, label)
                if secret.secrecy and not is_harmless(value, secret.secrecy):
                    yield secret
                pending.append((key, NO_SCHEMA))
                pending.append((value, rules.inside(name, secret.secrecy is Secrecy.WEAK)))
            continue
        if words := elements(expr):
            for index in secret_words(list(map(known_text, words))):
                if not is_harmless(words[index], Secrecy.LIKELY):
                    yield Secret(words[index])
        elif _is_comparison(expr):
            for side, other in permutations((expr.left, expr.right)):
                is_named = isinstance(side, tree.GetAttr) and guess(side.name) >= Secrecy.LIKELY
                if is_named and plain_text(other) and not is_harmless(other, Secrecy.LIKELY):
                    yield Secret(other)
        elif isinstance(expr, tree.Call) and expr.name == "csvdecode" and expr.arguments:
            columns = known_text(expr.arguments[0]).partition("\n")[0].split(",")
            if max(map(guess, columns)) >= Secrecy.LIKELY:
                yield Secret(expr.arguments[0])
        elif isinstance(expr, tree.Call) and expr.name == "zipmap" and len(expr.arguments) == 2:
            for index, key in enumerate(children(expr.arguments[0])):
                if guess(known_text(key)) >= Secrecy.LIKELY:
                    yield Secret(expr.arguments[1], path=(str(index),))
        # What a function or a loop is given is no entry of the map that it makes.
        if rules.is_in_weak_guess and not isinstance(expr, tree.TupleExpr):
            rules = NO_SCHEMA
        pending += [(child, rules) for child in children(expr)]


def named_secret(name: str, value: Expr, rules: Rules, label: Secrecy) -> Secret:
    """The value of an argument or a key, with how secret its name makes it."""
    secrecy = rules.secrecy(name, is_structure(value), label)
    if secrecy is Secrecy.WEAK:
        # A `key` mostly picks an entry of a secret that is kept elsewhere.
        is_entry = rules.is_in_weak_guess and name != "key" and not is_structure(value)
        return Secret(value, secrecy, is_entry or isinstance(value, tree.Template))
    # A provider flags the `value` of every parameter, and most of those are ordinary.
    return Secret(value, secrecy, name in ("value", "content") and not label)


def _is_hiding_call(expr: Expr) -> bool:
    return isinstance(expr, tree.Call) and expr.name in HIDING_CALLS


def is_structure(expr: Expr) -> bool:
    """Whether this is an object, or a tuple that starts with one."""
    expr = unwrap(expr)
    if isinstance(expr, tree.Conditional):
        return is_structure(expr.then) or is_structure(expr.otherwise)
    if isinstance(expr, tree.TupleExpr) and expr.items:
        return isinstance(expr.items[0], tree.ObjectExpr)
    return isinstance(expr, tree.ObjectExpr)


def is_switch(expr: Expr) -> bool:
    """A bool, `null`, 0, 1 and what is empty turn a secret on or off, and are none themselves."""
    if isinstance(expr, tree.Number):
        return expr.digits in ("0", "1")
    if isinstance(expr, tree.TupleExpr):
        # As in `for_each = var.enabled ? [1] : []`.
        return len(expr.items) < 2 and all(map(is_switch, expr.items))
    if isinstance(expr, tree.Literal):
        return expr.value in (True, False, None, "")
    return is_empty(expr)


def is_harmless(expr: Expr, secrecy: Secrecy) -> bool:
    """A guess also spares what is plainly no secret, such as the name of a key."""
    if is_switch(expr):
        return True
    text = expr.digits if isinstance(expr, tree.Number) else known_text(expr)
    return secrecy < Secrecy.DECLARED and is_ordinary(text)


def label_secrecy(named: Iterable[tuple[str | None, Expr]]) -> Secrecy:
    """How secret a payload is among these keys or arguments."""
    return guess_from_labels((name, known_text(expr)) for name, expr in named if name in LABELS)


def elements(expr: Expr) -> list[Expr]:
    """Those of a list, as far as it writes them out."""
    if isinstance(expr, tree.Call) and expr.name in ("concat", "compact", "flatten"):
        return [item for each in expr.arguments for item in elements(each) or [each]]
    return list(expr.items) if isinstance(expr, tree.TupleExpr) else []


def written_out(expr: Expr, secrecy: Secrecy) -> Iterator[Expr]:
    """The literals that write a secret out. References and function names tell nothing."""
    if is_null(expr):
        return
    is_text = isinstance(expr, tree.Literal | tree.Template | tree.Invalid)
    keeps_its_keys = secrecy is Secrecy.WEAK and is_structure(expr)
    if is_text or (is_constant(expr) and not keeps_its_keys):
        yield expr
    elif _is_comparison(expr):
        # A number there is no secret.
        if secrecy is Secrecy.DECLARED:
            yield from filter(plain_text, walk(expr))
    elif traversal(expr) is None:
        for child in _data_children(expr, secrecy):
            if _is_hiding_call(expr) or not is_harmless(child, secrecy):
                yield from written_out(child, secrecy)


def _data_children(expr: Expr, secrecy: Secrecy) -> Sequence[Expr]:
    """The children that may become part of the value, unlike those that only pick it."""
    if isinstance(expr, tree.Conditional) and secrecy < Secrecy.DECLARED:
        return [expr.then, expr.otherwise]
    if isinstance(expr, tree.For) and secrecy < Secrecy.DECLARED:
        return [expr.collection, expr.value]
    if isinstance(expr, tree.Index):
        return [expr.target]
    if isinstance(expr, tree.Call) and expr.name == "lookup":
        return [*expr.arguments[:1], *expr.arguments[2:]]
    if isinstance(expr, tree.ObjectExpr) and secrecy is Secrecy.WEAK:
        return [value for key, value in expr.items if not is_pointer(plain_text(key) or "")]
    # An object with references in it is code, and its bare keys are names.
    return [child for child in children(expr) if not isinstance(child, tree.BareKey)]


def _is_comparison(expr: Expr) -> TypeGuard[tree.Binary]:
    return isinstance(expr, tree.Binary) and expr.operator in ("==", "!=", "<", "<=", ">", ">=")


def asks_whether_set(expr: Expr) -> bool:
    """Whether this is a test such as `x != null`, `x == ""` or `length(x) > 0`."""
    if not _is_comparison(expr):
        return False
    left = unwrap(expr.left)
    right = unwrap(expr.right)
    if isinstance(left, tree.Call) and left.name == "length":
        return isinstance(right, tree.Number) and right.digits == "0"
    return any(is_null(side) or plain_text(side) == "" for side in (left, right))
