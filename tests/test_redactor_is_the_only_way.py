"""No span's text and no value's data becomes a message, other than through the Redactor.

Within each function, this follows what is read from a span or a value to where text is built.
"""

import ast
import re
from pathlib import Path

import pytest

import tfoverride

PACKAGE = Path(tfoverride.__file__).parent
LAYERS = ("checks", "impact", "merge", "report", "revisions")

RAW_CALLS = {
    "plain_text",
    "outline_of",
    "to_plain",
    "to_data",
    "to_console",
    "to_json",
}
# Their results tell nothing of the text that they are given.
BLIND_CALLS = {"len", "type", "isinstance", "bool", "any", "all", "is_same", "hash"}
TEXT_BUILDERS = {
    *("str", "repr", "format", "join", "listing", "inline", "hcl_quote", "Written"),
    *("Finding", "Label", "Diagnostic", "Failure", "error", "ignore", "reject"),
}
# Each of these builds text from what it reads, and may. List a function here only if what it reads
# is a name, or is never shown.
ALLOWED = {
    "checks/losses.py: _key": "it gives None where the Redactor finds a secret",
    "checks/losses.py: _masked_removals": "the keys are only counted",
    "checks/gone_blocks.py: _fingerprints": "only compared",
    "checks/lost_requirements.py: lost_provider_source": "a provider's address is a name",
    "checks/no_effect.py: _ignoring": "`ignore_changes` holds names",
    "checks/pins.py: _pins_of": "only text that is a version constraint",
    "compare/lifecycle.py: without_part": "a position, for a comparison",
    "compare/loop_order.py: explain": "keys of digits alone, and only if they have no mark",
    "compare/loop_order.py: _out_of_place": "keys, and only if they have no mark",
    "compare/written_keys.py: _own_keys": "only compared",
    "compare/residuals.py: _as_index": "the index of an instance, which its address shows too",
    "compare/users.py: _words": "an index of words, which is never shown",
    "merge/sources.py: _provider_name": "a name",
    "merge/sources.py: _required": "a provider's address or version",
    "merge/sources.py: module_source": "it serves to find the directory",
    "merge/sources.py: module_version": "it serves to find the installed copy",
    "merge/sources.py: requirement": "the names of a requirement's parts",
    "merge/step.py: text": "this search follows each use of `step.text`",
    "compare/edits.py: _texts": "only compared",
    "compare/inputs.py: _meaning": "only compared",
    "compare/file_readers.py: mentioned_names": "only compared with the names of files",
    "compare/moves.py: _split_at_references": "only compared",
}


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


def is_raw(node, raw_names):
    if reads_raw(node) or (isinstance(node, ast.Name) and node.id in raw_names):
        return True
    if isinstance(node, ast.Compare):
        return False
    if isinstance(node, ast.IfExp):
        return is_raw(node.body, raw_names) or is_raw(node.orelse, raw_names)
    if isinstance(node, ast.Call) and (name_of(node) in BLIND_CALLS or is_redactor(node.func)):
        return False
    return any(is_raw(child, raw_names) for child in ast.iter_child_nodes(node))


def bindings(function):
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            yield from ((target, node.value) for target in node.targets)
        elif isinstance(node, ast.NamedExpr | ast.AugAssign | ast.AnnAssign) and node.value:
            yield node.target, node.value
        elif isinstance(node, ast.For | ast.comprehension):
            yield node.target, node.iter


def raw_names_in(function):
    names = set()
    while True:
        targets = [target for target, value in bindings(function) if is_raw(value, names)]
        found = {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
        if found <= names:
            return names
        names |= found


def texts_built_in(function):
    returns_text = "str" in ast.unparse(function.returns or ast.Constant(None))
    for node in ast.walk(function):
        if isinstance(node, ast.FormattedValue):
            yield node.value
        elif isinstance(node, ast.Call) and name_of(node) in TEXT_BUILDERS:
            yield from (*node.args, *node.keywords)
        elif isinstance(node, ast.Return | ast.Yield) and returns_text and node.value:
            yield node.value


def leaking_functions(code):
    for function in ast.walk(ast.parse(code)):
        if isinstance(function, ast.FunctionDef):
            names = raw_names_in(function)
            if any(is_raw(text, names) for text in texts_built_in(function)):
                yield function.name


def test_only_the_redactor_turns_a_span_or_a_value_into_text():
    found = set()
    for layer in LAYERS:
        for path in (PACKAGE / layer).rglob("*.py"):
            file = path.relative_to(PACKAGE).as_posix()
            code = path.read_text(encoding="utf-8")
            found |= {f"{file}: {name}" for name in leaking_functions(code)}
    assert sorted(found - ALLOWED.keys()) == []


@pytest.mark.parametrize(
    ("body", "leaks"),
    [
        ('yield Finding(f"was {item.span.text}")', True),
        ("old = value.data; new = old.upper(); yield Finding(new)", True),
        ("return listing(key.data for key in keys)", True),
        ("return Label(at, message=plain_text(expr))", True),
        ('yield Finding(f"was {analysis.redactor.text(item.span)}")', False),
        ('yield Finding(f"had {len(value.data)} elements")', False),
    ],
)
def test_the_search_finds_a_leak(body, leaks):
    assert list(leaking_functions(f"def check(): {body}")) == ["check"] * leaks
