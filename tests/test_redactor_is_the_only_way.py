"""No span's text and no value's data becomes a message, other than through the Redactor.

Within each file, this follows what is read from a span or a value, through variables and the
results of functions, to where a message or a record of the report is made. Text that is only
compared never gets there. If a name does, say so on the line that reads it: `# not secret: WHY`.
"""

import ast
import re
from pathlib import Path

import pytest

import tfoverride
from tfoverride.report import model

PACKAGE = Path(tfoverride.__file__).parent
LAYERS = ("checks", "compare", "editor", "facts", "merge", "report")

RAW_CALLS = {"plain_text", "outline_of", "to_plain", "to_data", "to_console", "to_json"}
# Their results tell nothing of the text that they are given.
BLIND_CALLS = {"len", "type", "isinstance", "bool", "any", "all", "is_same", "hash"}
MESSAGES = {"Finding", "Label", "Failure", "error", "ignore", "reject", "listing", "Written"}
RECORDS = {name for name, each in vars(model).items() if getattr(each, "__match_args__", ())}


def name_of(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def reads_raw(node):
    if isinstance(node, ast.Call):
        return name_of(node) in RAW_CALLS
    if not isinstance(node, ast.Attribute):
        return False
    owner = ast.unparse(node.value)
    if node.attr == "text":
        return any(word in owner for word in ("span", "source", "header", "step", ".at"))
    return node.attr in ("data", "digits") and not owner.endswith(("redact", "redactor"))


def is_redactor(function):
    return re.fullmatch(r"[\w.]*redact(or)?\.\w+", ast.unparse(function)) is not None


def bindings(function):
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            yield from ((target, node.value) for target in node.targets)
        elif isinstance(node, ast.NamedExpr | ast.AugAssign | ast.AnnAssign) and node.value:
            yield node.target, node.value
        elif isinstance(node, ast.For | ast.comprehension):
            yield node.target, node.iter


def text_results(function):
    if "str" in ast.unparse(function.returns or ast.Constant(None)):
        for node in ast.walk(function):
            if isinstance(node, ast.Return | ast.Yield) and node.value:
                yield node.value


def shown_in(function):
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and name_of(node) in MESSAGES | RECORDS:
            yield from (*node.args, *node.keywords)


class Search:
    def __init__(self, code):
        self.lines = code.split("\n")
        self.functions = [n for n in ast.walk(ast.parse(code)) if isinstance(n, ast.FunctionDef)]
        self.raw_functions = set()
        while (found := self.with_raw(text_results)) != self.raw_functions:
            self.raw_functions = found

    def with_raw(self, expressions_of):
        """The names of the functions in which one of these expressions holds raw text."""
        found = set()
        for function in self.functions:
            if expressions := list(expressions_of(function)):
                names = self.raw_names_in(function)
                if any(self.is_raw(each, names) for each in expressions):
                    found.add(function.name)
        return found

    def raw_names_in(self, function):
        names = set()
        while True:
            targets = [target for target, value in bindings(function) if self.is_raw(value, names)]
            found = {n.id for each in targets for n in ast.walk(each) if isinstance(n, ast.Name)}
            if found <= names:
                return names
            names |= found

    def is_raw(self, node, raw_names):
        if isinstance(node, ast.Name):
            return node.id in raw_names
        if isinstance(node, ast.Compare):
            return False
        if isinstance(node, ast.IfExp):
            return self.is_raw(node.body, raw_names) or self.is_raw(node.orelse, raw_names)
        is_call = isinstance(node, ast.Call)
        if is_call and (name_of(node) in BLIND_CALLS or is_redactor(node.func)):
            return False
        if reads_raw(node) or (is_call and name_of(node) in self.raw_functions):
            return "# not secret: " not in self.lines[node.lineno - 1]
        return any(self.is_raw(child, raw_names) for child in ast.iter_child_nodes(node))


def leaking_functions(code):
    return sorted(Search(code).with_raw(shown_in))


def test_only_the_redactor_turns_a_span_or_a_value_into_a_message():
    found = []
    for layer in LAYERS:
        for path in (PACKAGE / layer).rglob("*.py"):
            names = leaking_functions(path.read_text(encoding="utf-8"))
            found += [f"{path.relative_to(PACKAGE)}: {name}" for name in names]
    assert found == []


@pytest.mark.parametrize(
    ("body", "leaks"),
    [
        ('yield Finding(f"was {item.span.text}")', True),
        ("old = value.data; new = old.upper(); yield Finding(new)", True),
        ("return listing(key.data for key in keys)", True),
        ("return Label(at, message=plain_text(expr))", True),
        ("return Excerpt(span.text)", True),
        ("return Edit(name, span.text)", True),
        ("yield Finding(old())\ndef old() -> str: return item.span.text", True),
        ("return old() == new\ndef old() -> str: return item.span.text", False),
        ("yield Finding(plain_text(alias))  # not secret: a name", False),
        ('yield Finding(f"was {analysis.redactor.text(item.span)}")', False),
        ('yield Finding(f"had {len(value.data)} elements")', False),
    ],
)
def test_the_search_finds_a_leak(body, leaks):
    assert leaking_functions(f"def check(): {body}") == ["check"] * leaks
