"""What `--since` makes of stacks, dependencies and the unknowns of a unit."""

import shutil
from pathlib import Path

import pytest

from tests.fetch.library import git
from tfoverride.lang.functions import yaml_reader

POOL = {
    "modules/pool/main.tf": """\
        variable "nodes" { type = number }
        resource "terraform_data" "node" { count = var.nodes }
    """,
    "units/pool/terragrunt.hcl": """\
        terraform { source = "${get_repo_root()}/modules//pool" }
        inputs = { nodes = values.nodes }
    """,
}
STACK = "live/terragrunt.stack.hcl"
USER = 'variable "v" {}\nresource "terraform_data" "user" { triggers_replace = var.v }\n'
DEPENDS = 'dependency "up" { config_path = "../up" }\ninputs = { v = dependency.up.outputs.%s }\n'
UPSTREAM = """\
    resource "terraform_data" "a" { triggers_replace = 1 }
    resource "terraform_data" "b" {}
    output "a" { value = terraform_data.a.id }
    output "b" { value = terraform_data.b.id }
    output "both" { value = { a = terraform_data.a.id, b = terraform_data.b.id } }
    output "name" { value = "one" }
    output "secret" {
      value     = "canary-one"
      sensitive = true
    }
"""


def component(name, nodes=1, source="../units/pool", type="unit"):
    settings = f'source = "{source}"\n path = "{name}"\n values = {{ nodes = {nodes} }}'
    return f'{type} "{name}" {{\n {settings}\n}}\n'


@pytest.fixture
def committed(module):
    def write(files):
        module({".gitignore": ".terragrunt-stack\n", **files})
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "old"]):
            git(".", *command)

    return write


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture
def changes(run):
    def preview(*arguments):
        report = run("preview", *(arguments or ["-r"]), "--since=HEAD", "--format=json").json
        found = {
            (Path(module["path"]).name, effect["address"], effect["action"])
            for module in report["modules"]
            for effect in module["effects"]
        }
        return found | {each["file"] for each in report["since"]["not_judged"]}

    return preview


@pytest.mark.parametrize("arguments", [["-r"], ["live"]])
def test_units_of_a_stack_come_go_and_change(arguments, committed, module, changes):
    committed({**POOL, STACK: component("kept", 2) + component("gone") + component("same")})
    module({STACK: component("kept", 1) + component("new") + component("same")})
    assert changes(*arguments) == {
        ("kept", "terraform_data.node[1]", "removed"),
        ("gone", "terraform_data.node[0]", "removed"),
        ("new", "terraform_data.node[0]", "added"),
    }


def test_what_an_earlier_run_generated_hides_nothing(committed, changes):
    committed({**POOL, STACK: component("a", 2) + component("b")})
    for name, nodes in (("a", 2), ("b", 1)):
        unit = shutil.copytree("units/pool", f"live/.terragrunt-stack/{name}")
        Path(unit, "terragrunt.values.hcl").write_text(f"nodes = {nodes}")
    Path(STACK).write_text(component("a", 1))
    assert changes() == {
        ("a", "terraform_data.node[1]", "removed"),
        ("b", "terraform_data.node[0]", "removed"),
    }


@pytest.mark.parametrize("type", ["unit", "stack"])
def test_generated_copy_does_not_vouch_for_another_version(type, committed, module, changes):
    committed({**POOL, STACK: component("a", 1, "git::https://example.com/a.git?ref=v1", type)})
    if type == "unit":
        shutil.copytree("units/pool", "live/.terragrunt-stack/a")
    else:
        inner = component("b", 1, "${get_repo_root()}/units/pool")
        module({"live/.terragrunt-stack/a/terragrunt.stack.hcl": inner})
    edit(STACK, "ref=v1", "ref=v2")
    assert changes() == {STACK}


def test_edit_of_a_template_reaches_its_units_and_the_hook(committed, module, changes, run):
    inner = {"stacks/one/terragrunt.stack.hcl": component("a", 1, "${get_repo_root()}/units/pool")}
    committed({**POOL, **inner, STACK: component("s", 0, "../stacks/one", "stack")})
    edit("units/pool/terragrunt.hcl", "values.nodes", "values.nodes + 1")
    assert changes() == {("a", "terraform_data.node[1]", "added")}
    module({"units/pool/override.tf": "locals { typo = 1 }"})
    git(".", "add", "-A")
    result = run("hook", "check", "units/pool/override.tf")
    assert result.status == 1 and "units/pool/override.tf:1" in result.words


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("../stacks/one", "git::https://example.com/stacks.git//one?ref=v2"),
        ('path = "s"', 'path = get_env("NAME")'),
        ("values = {", "values = "),
    ],
)
def test_stack_that_cannot_be_expanded_removes_nothing(old, new, committed, changes):
    inner = {"stacks/one/terragrunt.stack.hcl": component("a", 1, "${get_repo_root()}/units/pool")}
    committed({**POOL, **inner, STACK: component("s", 0, "../stacks/one", "stack")})
    edit(STACK, old, new)
    assert changes("-r", "live") == {STACK}


def test_stack_that_generates_itself_ends(committed, run):
    committed({STACK: component("again", 1, "${get_repo_root()}/live", "stack")})
    assert run("check", "-r").status == 0


def test_template_alone_gives_no_false_error(committed, run):
    files = {
        "units/pool/terragrunt.hcl": 'terraform { source = "../../../modules/pool" }',
        "units/pool/override.tf": 'variable "nodes" { default = 2 }',
    }
    committed({**POOL, **files, STACK: component("a")})
    assert run("check", "units/pool").status == 0
    assert "Value: 2" in run("explain", "var.nodes", "live/.terragrunt-stack/a").out
    Path(STACK).unlink()
    assert "does not exist" in run("check", "units/pool").words


def with_dependents(*outputs):
    files = {"up/terragrunt.hcl": "", "up/main.tf": UPSTREAM}
    for name in outputs:
        files |= {f"{name}/terragrunt.hcl": DEPENDS % name, f"{name}/main.tf": USER}
    return files


def test_only_units_that_read_a_changed_output_change(committed, changes):
    committed(with_dependents("a", "b", "both.a", "both.b", "name"))
    edit("up/main.tf", "triggers_replace = 1", "triggers_replace = 2")
    assert {unit for unit, _, _ in changes()} == {"up", "a", "both.a"}
    edit("up/main.tf", '"one"', '"two"')
    assert ("name", "terraform_data.user", "replaced") in changes()


def test_readers_that_are_not_judged_are_named(committed, module, run):
    committed(with_dependents("a", "name"))
    module({"up/override.tf": 'output "name" { value = "two" }'})
    for arguments in (["-r"], ["up", "--since=HEAD"]):
        said = run("preview", *arguments).words
        assert "`name` changes, and is read by name." in said and "`a`" not in said
    assert "is read by" not in run("preview", "-r", "--since=HEAD").words


def test_same_output_of_another_unit_is_another_value(committed, changes):
    committed(with_dependents("a") | {"twin/terragrunt.hcl": "", "twin/main.tf": UPSTREAM})
    edit("a/terragrunt.hcl", "../up", "../twin")
    assert {unit for unit, _, _ in changes()} == {"a"}


def test_sensitive_output_stays_masked_and_is_no_error(committed, run):
    files = with_dependents("secret")
    committed(files | {"secret/main.tf": USER + 'output "v" { value = var.v }'})
    edit("up/main.tf", "canary-one", "canary-two")
    result = run("preview", "secret", "--since=HEAD")
    assert result.status == 0 and "terraform_data.user" in result.out and "canary" not in result.out


def test_units_that_depend_on_each_other_end(committed, changes):
    other = {"up/terragrunt.hcl": (DEPENDS % "v").replace("../up", "../a")}
    committed(with_dependents("a") | other)
    edit("up/main.tf", '"one"', '"two"')
    assert changes() == {("up", "output.name", "changed")}


GENERATED = 'generate "a" {\n path = "a_override.tf"\n if_exists = "overwrite"\n contents = "%s"\n}'


@pytest.mark.parametrize(
    "configuration",
    [
        'inputs = { v = get_env("OLD") }',
        'inputs = jsondecode(run_cmd("echo", "OLD"))',
        'inputs = merge({ v = 1 }, jsondecode(get_env("OLD")))',
        'inputs = { v = sops_decrypt_file("data.txt") }',
        GENERATED % 'resource terraform_data user { triggers_replace = ${get_env("OLD")} }',
    ],
)
def test_unknown_differs_only_if_its_source_does(configuration, committed, changes):
    files = {"u/terragrunt.hcl": configuration, "u/main.tf": USER, "u/data.txt": "OLD"}
    committed(files)
    Path("u/terragrunt.hcl").write_text(f"# A comment\n{configuration}")
    assert changes() == set()
    edit("u/terragrunt.hcl" if "OLD" in configuration else "u/data.txt", "OLD", "NEW")
    assert any(each[1] == "terraform_data.user" for each in changes())


@pytest.mark.parametrize(
    "expression",
    [
        'yamldecode(file(find_in_parent_folders("all.yaml")))',
        'read_terragrunt_config(find_in_parent_folders("all.hcl")).locals.all',
    ],
)
def test_units_share_the_work_on_a_file_but_not_its_place(
    expression, committed, changes, monkeypatch
):
    files = {
        "all.yaml": "".join(f"unit{n}: {{nodes: 1, zone: a}}\n" for n in range(40)),
        "all.hcl": 'locals { all = yamldecode(file("all.yaml")) }',
        "root.hcl": f"""
            locals {{ own = [for k, v in {expression} : v if k == basename(get_terragrunt_dir())] }}
            terraform {{ source = "../modules/pool" }}
            inputs = local.own[0]
        """,
        **{f"unit{n}/terragrunt.hcl": 'include { path = "../root.hcl" }' for n in range(4)},
    }
    committed({"modules/pool/main.tf": POOL["modules/pool/main.tf"], **files})
    edit("all.yaml", "unit2: {nodes: 1", "unit2: {nodes: 0")
    readings = []
    document = yaml_reader._Reader.document
    monkeypatch.setattr(
        yaml_reader._Reader, "document", lambda self: readings.append(1) or document(self)
    )
    assert changes() == {("unit2", "terraform_data.node[0]", "removed")}
    assert 2 <= len(readings) <= 4


def test_syntax_error_shows_no_secret_on_its_line(module, run):
    module({"terragrunt.hcl": 'inputs = { password = "canary-pin }\n'})
    result = run("check")
    assert result.status == 1 and "terragrunt.hcl:1" in result.out and "canary" not in result.out


def test_source_in_a_submodule_that_is_not_checked_out_says_so(committed, run):
    source = 'terraform { source = "../common/pool" }'
    committed({"u/terragrunt.hcl": source, "u/override.tf": "locals { a = 1 }"})
    Path("common").mkdir()
    git(".", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},common")
    result = run("check", "u", "--notes")
    assert result.status == 0 and "submodule common is not checked out" in result.words
