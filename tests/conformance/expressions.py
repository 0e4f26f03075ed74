"""Random expressions, types and constants."""

from tests.conformance.spelling import Code, code

_TEXTS = [
    *("a", "b", "007", "", "größe 日本", 'a "quote" and a \\', "two\nlines", "$5 or 10%"),
    Code('"$${kept} %%{kept}"', "$${kept} %%{kept}"),
    Code('"${"$"}${"x"}"', '${"$"}${"x"}'),
    Code("<<EOT\n  kept } # as it is\nEOT\n", "${<<EOT\n  in JSON\nEOT\n}"),
    Code('<<-EOT\n    a ${upper("b")}\n      c\n  EOT\n', 'a ${upper("b")}\n  c\n'),
    Code('"%{ for n in [1, 2] ~} <${n}> %{~ endfor }"', '%{ for n in [1, 2] ~}\n"${n}"%{ endfor }'),
    Code('"%{ if true }$ yes%{ else }no%{ endif }"', "%{ if false }yes%{ else }\\no%{ endif }"),
    Code('"${~ 1 ~} "', " ${~ 1 ~} "),
    code('upper("b")'),
    code('join("-", [\n"a", # first\n"b",\n])'),
    Code('(true\n? "t"\n: "f")', '${true\n? "t"\n: "f"}'),
]
_OTHERS = [
    *(0, 1, -2, 1.5, True, False, None, [], {}),
    code("1 + 2"),
    code("007"),
    code('toset(["b", "a"])'),
    code("[for n in range(2) : n * 2]"),
    code('{ for k in ["a"] : k => 1 }'),
]
_OBJECTS = [
    "object({ a = string, b = optional(number, 80) })",
    'object({ a = number, b = optional(string, "9") })',
    "object({ a = string, b = optional(number) })",
    "object({ a = string })",
    "object({ a = any, b = number })",
    'object({ a = optional(string, "0"), c = optional(set(string), ["y", "x"]) })',
    "object({ a = string, c = optional(list(string)) })",
    "object({ a = string, d = optional(object({ e = optional(bool, true) }), {}) })",
    "object({ a = string, d = optional(object({ e = string })) })",
]
_OBJECT_VALUES = [{"a": "01"}, {"a": 2, "b": "03"}, {"a": "1", "b": None}, {"a": 1, "b": 5}]
# Types among which most of the constants beside them convert.
FAMILIES = [
    (["string", "number", "any"], ["007", 1, "1.50", 0, -3, None]),
    (["string", "bool", "any"], [True, "true", "1", False, "0", "yes"]),
    (
        ["list(string)", "set(string)", "list(number)", "set(number)", "list(any)", "any"],
        [["10", "09"], [2, 1], [1, "1"], [], None],
    ),
    (["tuple([string, number])", "list(string)", "list", "any"], [["1", "02"], [3, 4]]),
    (["map(string)", "map(number)", "map(any)", "any"], [{"a": "01"}, {"a": 1, "b-c": "2"}, {}]),
    ([*_OBJECTS, "map(string)", "any"], _OBJECT_VALUES),
    (_OBJECTS, _OBJECT_VALUES),
    (
        [f"{kind}({type})" for kind in ("list", "set") for type in _OBJECTS],
        [_OBJECT_VALUES[:2], _OBJECT_VALUES[3:], []],
    ),
    ([f"map({type})" for type in _OBJECTS], [{"k": value} for value in _OBJECT_VALUES]),
]


def text(random, references=()):
    """A string. `references` may have any type."""
    if references and random.random() < 0.4:
        inside = f"n=${{jsonencode({random.choice(references)})}}"
        return Code(f'"{inside}\\t\\"q\\""', f'{inside}\t"q"')
    return random.choice(_TEXTS)


def anything(random, references=(), depth=0):
    roll = random.random()
    if roll < 0.3 and references:
        return code(random.choice(references))
    if roll < 0.55:
        return text(random, references)
    if roll < 0.75 or depth == 2:
        return random.choice(_OTHERS)
    items = [anything(random, references, depth + 1) for _ in range(random.randint(1, 3))]
    if roll < 0.87:
        return items
    keys = ["a", "b c", "for", "//", "null", Code('(lower("K"))', '${lower("K")}')]
    return dict(zip(random.sample(keys, len(items)), items, strict=True))
