"""Files as people save them: each reads clean, or the message names the cause."""

import pytest

BASE = 'variable "v" {\n  default = ["a"]\n}\n'
TEXTS = {
    "override.tf": 'variable "v" {\n  default = [\n    "b",\n    "c"\n  ]\n}\n',
    "override.tf.json": '{"variable": {"v": {\n  "default": [\n    "b",\n    "c"\n  ]\n}}}\n',
    "terraform.tfvars": '# Inputs.\nv = [\n    "b",\n    "c"\n  ]\n',
    "terraform.tfvars.json": '{\n  "v": [\n    "b",\n    "c"\n  ]\n}\n',
}


def conflict(text, part):
    return text.replace(part, f"<<<<<<< HEAD\n{part}=======\n{part}>>>>>>> main\n")


ACCIDENTS = {
    "curly quotes": (lambda text: text.replace('"b"', "“b”"), 3, "curly quote"),
    "single quotes": (lambda text: text.replace('"b"', "'b'"), 3, "single quote"),
    "non-breaking space": (lambda text: text.replace(' "b"', '\xa0"b"'), 3, "non-breaking space"),
    "zero-width space": (lambda text: text.replace(' "b"', '\u200b"b"'), 3, "zero-width"),
    "UTF-16": (lambda text: text.encode("utf-16"), 1, "UTF-16"),
    "UTF-16, big end first": (lambda text: f"\ufeff{text}".encode("utf-16-be"), 1, "UTF-16"),
    "UTF-16 with no mark": (lambda text: text.encode("utf-16-le"), 1, "UTF-16"),
    "UTF-16 with no mark, big end first": (lambda text: text.encode("utf-16-be"), 1, "UTF-16"),
    "UTF-32": (lambda text: text.encode("utf-32"), 1, "UTF-32"),
    "conflict over the file": (lambda text: conflict(text, text), 1, "conflict marker"),
    "conflict in a list": (lambda text: conflict(text, '    "c"\n'), 4, "conflict marker"),
    "conflict after a list": (lambda text: conflict(text, "  ]\n"), 5, "conflict marker"),
    "code fence": (lambda text: f"```\n{text}", 1, "code fence"),
}
HARMLESS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("  ", "\t"),
    "no final line end": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


def write(module, name, content):
    content = content if isinstance(content, bytes) else content.encode()
    module({"main.tf": BASE, "a_override.tf": "", name: content})


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("accident", ACCIDENTS)
def test_message_names_the_cause(module, run, name, accident):
    spoil, line, cause = ACCIDENTS[accident]
    write(module, name, spoil(TEXTS[name]))
    found = run("check", "--format", "json").json["diagnostics"]
    assert [(d["file"], d["line"], cause in d["message"]) for d in found] == [(name, line, True)]


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("habit", HARMLESS)
def test_way_of_saving_changes_nothing(module, run, name, habit):
    write(module, name, HARMLESS[habit](TEXTS[name]))
    assert run("eval", "var.v", "--format", "json").json["results"][0]["value"] == ["b", "c"]


@pytest.mark.parametrize("name", TEXTS)
def test_byte_order_mark_is_refused_only_in_json(module, run, name):
    write(module, name, "\ufeff" + TEXTS[name])
    result = run("eval", "var.v[1]")
    assert "byte order mark" in result.words if name.endswith("json") else result.out == '"c"\n'


def test_latin_1_is_named(module, run):
    write(module, "override.tf", TEXTS["override.tf"].replace('"b"', '"é"').encode("latin-1"))
    assert "byte 0xE9 is not UTF-8" in run("check").words
