import pytest

BASE = """\
    resource "terraform_data" "a" {
      input            = "old"
      triggers_replace = [1]
    }
    locals { size = 1 }
    output "size" { value = local.size }
    """
OVERRIDE = 'resource "terraform_data" "a" { input = "new" }\nlocals { size = 2 }\n'


@pytest.fixture
def changed(module):
    return module({"main.tf": BASE, "override.tf": OVERRIDE})


def addresses(result):
    return [block["address"] for found in result.json["modules"] for block in found["blocks"]]


def test_a_diff_is_no_failure_unless_asked(changed, run):
    assert (run("preview").status, run("preview", "--exit-code").status) == (0, 1)


def test_restating_is_no_change(module, run):
    module({"main.tf": BASE, "override.tf": "locals { size = 1 }"})
    result = run("preview", "--exit-code")
    assert result.status == 0 and "1 restated: value" in result.out


def test_unchanged_settings_are_folded_until_asked_for(changed, run):
    assert "... 1 unchanged: triggers_replace" in run("preview").out
    assert "    triggers_replace = [1]\n" in run("preview", "--full").out


def test_only_keeps_a_block_and_its_effects(changed, run):
    result = run("preview", "--only", "local.size", "--format", "json")
    assert addresses(result) == ["local.size"]
    assert [effect["address"] for effect in result.json["modules"][0]["effects"]] == ["output.size"]
    assert run("preview", "--only", "local.sise").status == 2


def test_no_values_evaluates_nothing(changed, run):
    assert "Changed indirectly" in run("preview").out
    assert "Changed indirectly" not in run("preview", "--no-values").out


def test_without_override_files_it_points_to_where_there_are_some(module, run):
    module({"main.tf": BASE, "envs/dev/main.tf": BASE, "envs/dev/override.tf": OVERRIDE})
    assert "No override files in this directory. There are some in envs/dev" in run("preview").words


def test_recursion_skips_tool_directories_and_survives_a_broken_module(module, run):
    files = {
        f"{d}/{n}": t
        for d in ("a", "c", ".terraform/x")
        for n, t in (("main.tf", BASE), ("override.tf", OVERRIDE))
    }
    module({**files, "b/override.tf": "locals {"})
    result = run("preview", "-r", "--format", "json")
    assert [found["path"] for found in result.json["modules"]] == [".", "a", "b", "c"]
    assert (result.status, len(addresses(result))) == (1, 4)


def test_shared_child_is_shown_once(module, run):
    call = 'module "m" { source = "../shared" }'
    module(
        {
            "a/main.tf": call,
            "b/main.tf": call,
            "shared/main.tf": BASE,
            "shared/override.tf": OVERRIDE,
        }
    )
    assert run("preview", "-r").out.count("── local.size") == 1


def test_good_blocks_are_shown_beside_every_error(module, run):
    module({"main.tf": BASE, "override.tf": OVERRIDE + 'output "x" {}\n', "z_override.tf": "a b c"})
    result = run("preview")
    assert result.status == 1 and '+   input = "new"' in result.out
    assert "error[missing-base]" in result.out and "error[syntax]" in result.out


def test_json_content_is_shown_as_hcl(module, run):
    module(
        {
            "main.tf": 'locals {\n  a = {\n    keep = 1\n    size = "s"\n  }\n}\n',
            "override.tf.json": '{"locals": {"a": {"keep": 1, "size": "${upper(\\"m\\")}"}}}',
        }
    )
    lines = [" ".join(line.split()) for line in run("preview", "--no-values").out.splitlines()]
    assert lines[4:8] == ["~ a = {", "keep = 1", '- size = "s"', '+ size = upper("m")']


def test_what_a_list_of_objects_loses_is_named(module, run):
    module(
        {
            "main.tf": "locals { a = [{ b = 1, __c = 2 }, 7] }",
            "override.tf": "locals { a = [{ b = 3 }, 7] }",
        }
    )
    (block,) = run("preview", "--format", "json").json["modules"][0]["blocks"]
    assert block["settings"][0]["lost"] == ["[0].__c"]


def test_like_instances_are_folded(module, run):
    resource = (
        'resource "terraform_data" "a" {\n count = local.n\n input = [local.n, count.index]\n}'
    )
    module({"main.tf": f"locals {{ n = 100 }}\n{resource}", "override.tf": "locals { n = 50 }"})
    said = run("preview").words
    assert "[50], [51], [52], ..., [99] (50 instances)" in said
    assert "and input of 47 more instances" in said


@pytest.mark.parametrize(
    ("options", "environment", "is_coloured"),
    [
        ([], {}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
        ([], {"FORCE_COLOR": "1"}, True),
        ([], {"FORCE_COLOR": "1", "TERM": "dumb"}, True),
        ([], {"FORCE_COLOR": "0"}, False),
        ([], {"FORCE_COLOR": ""}, False),
        ([], {"FORCE_COLOR": "1", "NO_COLOR": "1"}, False),
        (["--color", "never"], {"FORCE_COLOR": "1"}, False),
    ],
)
def test_colour(options, environment, is_coloured, changed, run, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    out = run("preview", *options).out
    assert ('\x1b[32m+   input = "' in out, "\x1b" in out) == (is_coloured, is_coloured)


@pytest.mark.parametrize(
    ("files", "variable", "engine"),
    [
        ({}, None, "terraform"),
        ({"x.tofu": ""}, None, "opentofu"),
        ({".terraform.lock.hcl": 'provider "registry.opentofu.org/a/b" {}'}, None, "opentofu"),
        ({"x.tofu": ""}, "terraform", "terraform"),
    ],
)
def test_engine_is_chosen(files, variable, engine, module, run, monkeypatch):
    module({"main.tf": BASE, **files})
    if variable:
        monkeypatch.setenv("TFOVERRIDE_ENGINE", variable)
    assert run("preview", "--format", "json").json["modules"][0]["engine"] == engine


def test_patch_is_tried_as_if_copied_in(module, run):
    module(
        {
            "app/main.tf": BASE,
            "app/override.tf": OVERRIDE,
            "patch/extra.tf": "locals { extra = 7 }",
            "patch/z_override.tf": "locals { size = local.extra }",
        }
    )
    assert run("-C", "app", "eval", "--with", "../patch", "local.size").out == "7\n"
    assert run("-C", "app", "eval", "--without", "override.tf", "local.size").out == "1\n"
    alone = run("preview", "app", "--without", "*", "--with", "app/override.tf", "--format", "json")
    assert alone.json["modules"][0]["override_files"] == ["app/override.tf"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["preview", "nowhere"], "nowhere: no such directory"),
        (["merge", "main.tf"], "it is a file"),
        (["preview", "--without", "x.tf"], "there are: override.tf"),
        (["preview", "--with", "main.tf"], "would not read this name as an override file"),
        (["preview", "--schema", "main.tf"], "not JSON"),
        (["check", "nowhere"], "no such file or directory"),
        (["-C", "nowhere", "preview"], "-C nowhere"),
        (["prevew"], "did you mean `preview`?"),
    ],
)
def test_misuse_is_status_2(arguments, words, changed, run):
    result = run(*arguments)
    assert (result.status, result.out) == (2, "") and words in result.err


def test_last_input_wins_whichever_option_gave_it(module, run):
    module({"main.tf": 'variable "a" {}', "x.tfvars": 'a = "file"'})
    assert run("eval", "--var", "a=flag", "--var-file", "x.tfvars", "var.a").out == '"file"\n'
    assert run("eval", "--var-file=x.tfvars", "--var", "a=flag", "var.a").out == '"flag"\n'


def test_value_beside_a_default_has_the_bases_optional_attributes(module, run):
    base = 'variable "a" { type = object({ port = optional(number, 80) }) }'
    module({"main.tf": base, "override.tf": 'variable "a" { default = {} }'})
    assert "default = {}  # { port = 80 }" in run("preview").out


def test_same_fix_is_given_once_in_each_block(module, run):
    def blocks(keys):
        body = f"input = {{ {keys} }}\ntriggers_replace = {{ {keys} }}"
        return "".join(f'resource "terraform_data" "{name}" {{\n{body}\n}}\n' for name in "ab")

    module({"main.tf": blocks("x = 1, y = 2"), "override.tf": blocks("x = 2")})
    output = run("preview").out
    assert output.count("!     `") == 4
    assert output.count("fix: ") == 2
