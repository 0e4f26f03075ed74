"""What a new user is likely to type works, or says what to type instead."""

import json
import os
import subprocess

import pytest

import tfoverride

MAIN = """\
resource "terraform_data" "web" {
  input            = var.size
  triggers_replace = [
    1,
  ]

}
resource "terraform_data" "db" { input = 1 }
variable "size" { default = 1 }
locals {
  a = 1
  b = 2
}
"""
OVERRIDE = """\
resource "terraform_data" "web" {
  triggers_replace = [2]
}
resource "terraform_data" "db" { input = 2 }
variable "size" { default = 2 }
"""
FILES = {"main.tf": MAIN, "override.tf": OVERRIDE}
WEB = "resource.terraform_data.web"
DB = "resource.terraform_data.db"


def below(*directories):
    return {f"{each}/{name}": text for each in directories for name, text in FILES.items()}


def explained(run, *arguments):
    block = run("explain", *arguments, "--format", "json").json["block"]
    return block["address"], [setting["name"] for setting in block["settings"]]


def test_explain_takes_the_one_module_below_that_has_the_address(module, run):
    module(below("envs/app") | {"other/main.tf": 'variable "web" {}'})
    assert explained(run, "terraform_data.web.input") == (WEB, ["input"])
    assert "envs/app" in run("explain", WEB).err
    missing = run("explain", "terraform_data.nope")
    assert missing.status == 2
    assert "no module below it has" in missing.words


def test_check_says_where_the_override_files_are(module, run):
    module(below("envs/app") | {"plain/main.tf": MAIN, "plain/deeper/override.tf": ""})
    result = run("check", "--format", "json")
    assert (result.status, result.json["diagnostics"]) == (0, [])
    assert "in envs/app, plain/deeper:" in result.words
    assert run("check", "plain").words == ""


def test_explain_lists_several(module, run):
    module(below("b", "c") | {"a/main.tf": MAIN})
    result = run("explain", WEB)
    assert result.status == 2
    assert result.words.endswith("b, c, a")


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("m/main.tf:1", (WEB, ["input", "triggers_replace"])),
        ("m/main.tf:2", (WEB, ["input"])),
        ("m/main.tf:4:5", (WEB, ["triggers_replace"])),
        ("m/main.tf:6", (WEB, ["input", "triggers_replace"])),
        ("m/main.tf:12", ("local.b", ["value"])),
        ("m/override.tf:2", (WEB, ["triggers_replace"])),
    ],
)
def test_explain_a_line(place, expected, module, run):
    module(below("m"))
    assert explained(run, place) == expected
    assert explained(run, place.removeprefix("m/"), "m") == expected


def test_explain_a_line_of_json(module, run):
    text = '{"resource": {"terraform_data": {"db": {\n"input": 3\n}}}}'
    module(FILES | {"z_override.tf.json": text})
    assert explained(run, "z_override.tf.json:2") == (DB, ["input"])


def test_line_of_a_child_has_its_callers_values(module, run):
    module(below("m") | {"main.tf": 'module "m" {\n  source = "./m"\n  size = 7\n}'})
    assert "= 7" in run("explain", "m/main.tf:2").out


@pytest.mark.parametrize(
    ("place", "message"),
    [("main.tf:99", "in no block"), ("main.tf:0", "in no block"), ("gone.tf:1", "no such file")],
)
def test_line_with_nothing_to_explain(place, message, module, run):
    module(FILES)
    result = run("explain", place)
    assert result.status == 2
    assert message in result.words


@pytest.mark.parametrize("name", ["cloud", "backend", "cloud.organization"])
def test_explain_a_displaced_setting(name, module, run):
    main = 'terraform {\n  cloud {\n    organization = "acme"\n  }\n}'
    module({"main.tf": main, "override.tf": 'terraform {\n  backend "local" {}\n}'})
    words = run("explain", f"terraform.{name}").words
    assert 'backend "local"' in words
    assert "x cloud {" in words


def test_file_stands_for_its_directory(module, run):
    module(below("m"))
    assert run("preview", "m/override.tf").out == run("preview", "m").out
    assert tfoverride.analyse("m/main.tf") == tfoverride.analyse("m")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("terraform_data.*", {WEB: 2, DB: 1}),
        ("resource.*.w*", {WEB: 2}),
        ("*.triggers_replace", {WEB: 1}),
        ("variable.s*", {"var.size": 1}),
        ("terraform_data.db[*]", {DB: 1}),
    ],
)
@pytest.mark.parametrize("prefix", ["", "module.m."])
def test_star_in_only(pattern, expected, prefix, module, run):
    module(below("m") | {"main.tf": 'module "m" { source = "./m" }'} if prefix else FILES)
    modules = run("preview", "--format", "json", "--only", prefix + pattern).json["modules"]
    assert {each["address"]: len(each["settings"]) for each in modules[-1]["blocks"]} == expected


def test_star_that_matches_nothing(module, run):
    module(FILES)
    assert run("preview", "--only", "aws_*").status == 2


@pytest.fixture
def pipe():
    ends = []

    def filled(text):
        reader, writer = os.pipe()
        os.write(writer, text.encode())
        os.close(writer)
        ends.append(reader)
        return f"/dev/fd/{reader}"

    yield filled
    for end in ends:
        os.close(end)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no names here")
@pytest.mark.parametrize("since", [[], ["--since", "HEAD"]])
def test_pipe_serves_every_root_and_revision(since, module, run, pipe):
    main = 'variable "v" {}\nlocals { a = 1 }\noutput "o" { value = var.v + local.a }\n'
    top = module({"a/main.tf": main, "b/main.tf": main})
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *command.split()], check=True)
    for name in "ab":
        (top / name / "override.tf").write_text("locals { a = 2 }")
    files = ["--var-file", pipe("v = 10"), "--schema", pipe('{"format_version": "1.0"}')]
    modules = run("preview", "-r", "--format", "json", *files, *since).json["modules"]
    changes = [effect["arguments"] for each in modules for effect in each["effects"]]
    assert changes == [{"value": {"before": 11, "after": 12}}] * 2


@pytest.mark.parametrize(
    ("everywhere", "plan", "options", "expected"),
    [
        ("", "-lock=false -var size=3", [], '"3"'),
        ("", "'--var=size=a b'", [], '"a b"'),
        ("-var-file nine.tfvars", "-var size=3", [], "9"),
        ("-var-file=nine.tfvars", "", ["--var", "size=4"], '"4"'),
        ("-var other=1", "", [], "2"),
        ("-var-file=gone.tfvars", "", [], "(known after apply)"),
    ],
)
def test_arguments_in_the_environment(
    everywhere, plan, options, expected, module, run, monkeypatch
):
    module(FILES | {"nine.tfvars": "size = 9"})
    monkeypatch.setenv("TF_CLI_ARGS", everywhere)
    monkeypatch.setenv("TF_CLI_ARGS_plan", plan)
    assert run("eval", "var.size", *options).out.splitlines()[0] == expected


@pytest.mark.parametrize("text", ["-var 'size=3", "-var size"])
def test_malformed_arguments_name_their_variable(text, module, run, monkeypatch):
    module(FILES)
    monkeypatch.setenv("TF_CLI_ARGS_plan", text)
    result = run("eval", "var.size")
    assert result.status == 2
    assert "TF_CLI_ARGS_plan" in result.err


def test_api_can_be_listed_and_gives_the_json_document(module, run):
    module(FILES)
    assert set(dir(tfoverride)) == {*tfoverride.__all__, "__version__"}
    report = tfoverride.analyse()
    assert isinstance(report, tfoverride.Report)
    assert report.to_dict() == json.loads(run("preview", "--format", "json").out)
