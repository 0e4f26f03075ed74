"""The secret parts of an expression, as far as the source of its module shows them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, permutations
from typing import TypeAlias, TypeGuard

from tfoverride.facts.texts import Texts, is_text, known_text
from tfoverride.records import replace
from tfoverride.secrets.names import (
    LABELS,
    ORDINARY,
    PAYLOADS,
    Rules,
    Secrecy,
    guess,
    guess_from_labels,
    is_pointer,
)
from tfoverride.secrets.origins import Origin, Origins
from tfoverride.secrets.text import is_ordinary, may_hold_a_secret, secret_pieces, secret_words
from tfoverride.source import Source
from tfoverride.syntax import tree
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_template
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
from tfoverride.values.ranges import GAP

# Functions whose arguments are secret.
HIDING_CALLS = ("sensitive", "core::sensitive", "bcrypt", "rsadecrypt")
_VERB = r"(%%|%[-+ #0-9.]*(?:\[([0-9]{1,9})\])?[a-zA-Z])"

# A stretch of the text that a function makes, and the argument that gives it, if any.
_Piece: TypeAlias = tuple[str, Expr | None]


class Secret(Origin):
    """An expression whose value is secret, or has a secret at `path`.

    With `is_part` it may be only a part of a secret, or be kept where secrets are.
    """

    secrecy: Secrecy = Secrecy.LIKELY


class Finder:
    """Finds the secrets in the expressions of one module, with nothing evaluated."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._variables: dict[str, list[Secret]] = {}

    def secrets_in(self, expr: Expr, rules: Rules = ORDINARY) -> Iterator[Secret]:
        """The expression itself if `rules` make it secret, and all that is secret inside it."""
        if rules.secrecy:
            yield from _named(expr, rules)
        pending = [(expr, rules)]
        while pending:
            expr, rules = pending.pop()
            if isinstance(expr, tree.ObjectExpr):
                label = self.label([(plain_text(key), value) for key, value in expr.items])
                for key, value in expr.items:
                    inner = rules.at(self._name(key), is_structure(value), label)
                    if inner.secrecy:
                        yield from _named(value, inner)
                    pending += [(key, ORDINARY), (value, inner)]
            elif parts := children(expr):
                if not isinstance(expr, tree.GetAttr):
                    yield from self._by_place(expr)
                # What a function or a loop is given is no entry of the map that it makes.
                if rules.secrecy is Secrecy.WEAK and not isinstance(expr, tree.TupleExpr):
                    rules = ORDINARY
                pending += [(part, rules) for part in parts]

    def label(self, named: Sequence[tuple[str | None, Expr]]) -> Secrecy:
        """How secret a payload is among these keys or arguments."""
        if not any(name in PAYLOADS for name, _ in named):
            return Secrecy.NONE
        return guess_from_labels(
            (name, text)
            for name, expr in named
            if name in LABELS
            for text in (known_text(expr), *self._texts.of(expr))
        )

    def _name(self, key: Expr) -> str:
        """The most secret name that a key may have."""
        return plain_text(key) or max((known_text(key), *self._texts.of(key)), key=guess)

    def _by_place(self, expr: Expr) -> Iterator[Secret]:
        """What one node puts in a secret's place, such as after `password:` or `--token`."""
        if words := _elements(expr):
            for index in secret_words(list(map(known_text, words))):
                yield from _named(words[index], Rules(Secrecy.LIKELY))
        match expr:
            case tree.Template():
                yield from _in_pieces(
                    (known_text(part), None) if is_text(part) else (GAP, part)
                    for part in expr.parts
                )
            case tree.Binary() if is_comparison(expr):
                for side, other in permutations((expr.left, expr.right)):
                    is_named = isinstance(side, tree.GetAttr) and guess(side.name) >= Secrecy.LIKELY
                    if is_named and plain_text(other):
                        yield from _named(other, Rules(Secrecy.LIKELY))
            case tree.For() if expr.key:
                yield from _named(expr.value, ORDINARY.at(self._name(expr.key), True))
            case tree.Call() if expr.name in HIDING_CALLS:
                yield Secret(expr, secrecy=Secrecy.DECLARED)
            case tree.Call():
                yield from self._in_call(expr)

    def _in_call(self, call: tree.Call) -> Iterator[Secret]:
        match call.name, call.arguments:
            case "csvdecode", [table]:
                columns = known_text(table).partition("\n")[0].split(",")
                if max(map(guess, columns)) >= Secrecy.LIKELY:
                    yield Secret(table)
            case "zipmap", [keys, values]:
                for index, key in enumerate(children(keys)):
                    if guess(self._name(key)) >= Secrecy.LIKELY:
                        yield Secret(values, path=(str(index),))
            case "templatefile", [path, variables]:
                yield from self.secret_variables(self._texts.in_files(path), variables)
            case "templatestring", [template, variables]:
                yield from self.secret_variables(self._texts.of(template), variables)
            case "format" | "formatlist", [pattern, *arguments]:
                for text in self._texts.of(pattern):
                    yield from _in_pieces(_formatted(text, arguments))
            case "join", [separator, items]:
                joint = (known_text(separator), None)
                pairs = (((known_text(item), item), joint) for item in _elements(items))
                yield from _in_pieces(chain.from_iterable(pairs))
            case "replace", [subject, sought, replacement] if marker := known_text(sought):
                if guess(marker) >= Secrecy.LIKELY and marker.isupper():
                    yield Secret(replacement)
                for text in self._texts.of(subject):
                    pairs = (((GAP, replacement), (rest, None)) for rest in text.split(marker))
                    yield from _in_pieces(islice(chain.from_iterable(pairs), 1, None))

    def secret_variables(self, templates: Sequence[str], variables: Expr) -> Iterator[Secret]:
        """The parts of `variables` that any of the templates puts in a secret's place."""
        for text in templates:
            if text not in self._variables:
                # A template may name itself.
                self._variables[text] = []
                self._variables[text] = list(self._in_template(text))
            yield from (replace(each, expr=variables) for each in self._variables[text])

    def _in_template(self, text: str) -> Iterator[Secret]:
        """The path of each secret starts with the name of a variable."""
        if template := _parsed_if_secret(text):
            origins = Origins(template)
            for secret in self.secrets_in(template):
                for each in origins.of(secret) if secret.secrecy >= Secrecy.LIKELY else ():
                    if isinstance(each.expr, tree.Variable):
                        yield Secret(each.expr, (each.expr.name, *each.path), each.is_part)


@lru_cache(256)
def _parsed_if_secret(text: str) -> Expr | None:
    with suppress(ParseError):
        if may_hold_a_secret(text) or "templatefile(" in text:
            return parse_template(Source("template", text, is_ordinary=True))
    return None


def _formatted(pattern: str, arguments: Sequence[Expr]) -> list[_Piece]:
    first, *rest = re.split(_VERB, pattern)
    pieces: list[_Piece] = [(first, None)]
    position = 0
    for verb, number, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if verb != "%%":
            position = int(number) if number else position + 1
            for argument in arguments[max(position - 1, 0) : position]:
                pieces.append((known_text(argument), argument))
        pieces.append((text, None))
    return pieces


def _in_pieces(found: Iterable[_Piece]) -> Iterator[Secret]:
    pieces = list(found)
    for index, is_whole in secret_pieces([text for text, _ in pieces]):
        if argument := pieces[index][1]:
            yield Secret(argument, is_part=not is_whole)


def _named(value: Expr, rules: Rules) -> Iterator[Secret]:
    if rules.secrecy and not is_harmless(value, rules.secrecy):
        is_weak_template = rules.secrecy is Secrecy.WEAK and isinstance(value, tree.Template)
        yield Secret(value, is_part=rules.is_part or is_weak_template, secrecy=rules.secrecy)


def _elements(expr: Expr) -> list[Expr]:
    """Those of a list, as far as it writes them out."""
    if isinstance(expr, tree.Call) and expr.name in ("concat", "compact", "flatten"):
        return [item for each in expr.arguments for item in _elements(each) or [each]]
    return list(expr.items) if isinstance(expr, tree.TupleExpr) else []


def strings_in(expr: Expr) -> Iterator[Expr]:
    """Every string of an expression. A template counts as one, interpolations and all."""
    parts: set[Expr] = set()
    for node in walk(expr):
        if type(node) is tree.Template:
            parts.update(node.parts)
            yield node
        elif type(node) is tree.Literal and is_text(node) and node not in parts:
            yield node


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


def is_comparison(expr: Expr) -> TypeGuard[tree.Binary]:
    return isinstance(expr, tree.Binary) and expr.operator in ("==", "!=", "<", "<=", ">", ">=")


def written_out(expr: Expr, secrecy: Secrecy) -> Iterator[Expr]:
    """The literals that write a secret out. References and function names tell nothing."""
    if is_null(expr):
        return
    is_string = isinstance(expr, tree.Literal | tree.Template | tree.Invalid)
    keeps_its_keys = secrecy is Secrecy.WEAK and is_structure(expr)
    if is_string or (is_constant(expr) and not keeps_its_keys):
        yield expr
    elif is_comparison(expr):
        # A number there is no secret.
        if secrecy is Secrecy.DECLARED:
            yield from filter(plain_text, walk(expr))
    elif traversal(expr) is None:
        is_hidden = isinstance(expr, tree.Call) and expr.name in HIDING_CALLS
        for child in _data_children(expr, secrecy):
            if is_hidden or not is_harmless(child, secrecy):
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
