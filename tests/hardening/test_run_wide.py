"""One run has one set of secrets, and what is kept out of git is not posted."""

import subprocess

import pytest

from tests.hardening.leaks import block, resource, variable

SHARED = block('module "shared"', 'source = "../shared"')
POSTED = [("preview", "--format", "markdown")]
POSTED += [("check", "--notes", "--format", each) for each in ("github", "gitlab", "sarif")]


@pytest.fixture
def commit(module):
    def commit(files):
        module(files)
        identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
        for command in ("init", "-q"), ("add", "-A"), (*identity, "commit", "-qm", "A"):
            subprocess.run(["git", *command], check=True)

    return commit


def shared_output(word):
    return {"shared/main.tf": block('output "o"', f'value = "{word}"')}


@pytest.mark.parametrize("secret_root", ["a", "z"])
@pytest.mark.parametrize("use", ["module.shared.o", '"${module.shared.o}-1"'])
def test_output_that_one_root_makes_secret(secret_root, use, commit, module, run):
    roots = {f"{secret_root}/main.tf": SHARED + resource(f"password = {use}")}
    roots["m/main.tf"] = SHARED + resource("a = upper(module.shared.o)")
    commit(roots | shared_output("canaryold"))
    module(shared_output("canarynew"))
    shown = run("preview", "-r", "--since", "HEAD", "--format", "json").words
    assert "$sensitive" in shown and "canary" not in shown.lower()


@pytest.mark.parametrize(
    "value",
    ["{ for k, m in module.shared : k => m.o }", "module.shared[*].o", "local.all"],
)
@pytest.mark.parametrize(("also", "is_shown"), [("", False), ("a = module.shared[0].o", True)])
def test_output_that_a_loop_puts_into_a_sensitive_output(
    value, also, is_shown, commit, module, run
):
    main = block('module "shared"', 'source = "../shared"', "count = 1") + resource(also)
    main += block("locals", "all = [for m in module.shared : m.o]")
    main += block('output "all"', "sensitive = true", f"value = {value}")
    commit({"a/main.tf": main} | shared_output("canaryold"))
    module(shared_output("canarynew"))
    shown = run("preview", "-r", "--since", "HEAD").words
    assert "output" in shown and ("canary" in shown) == is_shown


@pytest.mark.parametrize(
    "use",
    [
        "{ for e in local.env : e.k => e.v }",
        "[for e in local.env : { name = upper(e.k), value = e.v }]",
        "zipmap(local.env[*].k, local.env[*].v)",
    ],
)
@pytest.mark.parametrize(("also", "is_shown"), [("", False), ('engine = "canary"', True)])
def test_plain_word_under_a_computed_name(use, also, is_shown, module, run):
    """Where the word also stands for something else, a mask there would give it away."""
    env = 'env = [{ k = "token", v = "canary" }, { k = "host", v = "db" }]'
    main = block("locals", "env = []") + resource(f"a = {use}", also)
    module({"main.tf": main, "override.tf": block("locals", env)})
    shown = run("preview", "--full").words
    assert '"db"' in shown and ("canary" in shown) == is_shown


@pytest.mark.parametrize("source", ["file", "environment"])
def test_plain_word_from_outside_masks_no_other_use(source, module, run, monkeypatch):
    main = variable("type = any", "default = {}") + resource("a = 1", 'engine = "mysql"')
    secret = 'yamldecode(file("a.yaml"))' if source == "file" else "var.v"
    override = resource(f"a = {secret}", 'engine = "postgres"')
    module({"main.tf": main, "override.tf": override})
    if source == "file":
        module({"a.yaml": "password: postgres"})
    else:
        monkeypatch.setenv("TF_VAR_v", '{ password = "postgres" }')
    shown = run("preview").words
    assert 'engine = "postgres"' in shown and "password = (sensitive)" in shown


@pytest.mark.parametrize("name", ["db_password", "token", "declared"])
@pytest.mark.parametrize(("also", "is_shown"), [("", False), ('engine = "canary"', True)])
def test_plain_word_in_a_terragrunt_local(name, also, is_shown, commit, module, run):
    flag = "sensitive = true" if name == "declared" else ""
    main = variable("default = 1") + block(f'variable "{name}"', flag) + resource("a = var.v", also)
    unit = block('include "root"', 'path = "../root.hcl"', "expose = true")
    unit += f"inputs = {{\n{name} = include.root.locals.pin\n@\n}}\n"
    files = {"root.hcl": block("locals", 'pin = "canary"'), "u/main.tf": main}
    commit(files | {"u/terragrunt.hcl": unit.replace("@", "")})
    module({"u/terragrunt.hcl": unit.replace("@", 'v = "app:${include.root.locals.pin}"')})
    for command in ("preview", "--since", "HEAD"), ("eval", "var.v"):
        shown = run(*command, cwd="u").words
        assert ("canary" in shown) == is_shown and ("(sensitive" in shown) != is_shown


def test_secret_of_a_deleted_root(commit, module, run, tmp_path):
    commit({"a/main.tf": resource('password = "Canary1"'), "b/main.tf": resource("a = 1")})
    (tmp_path / "a/main.tf").unlink()
    module({"b/main.tf": resource('a = "Canary1"')})
    shown = run("preview", "-r", "--since", "HEAD").words
    assert "a = (sensitive)" in shown and "Canary" not in shown


def test_secret_that_roots_read_from_one_file(commit, module, run):
    pin = 'yamldecode(file("../a.yaml")).pin'
    roots = {"a/main.tf": resource(f"a = {pin}"), "b/main.tf": resource(f"password = {pin}")}
    commit(roots | {"a.yaml": "pin: Canary1"})
    module({"a.yaml": "pin: Canary2"})
    shown = run("preview", "-r", "--since", "HEAD", "--format", "json").words
    assert "$sensitive" in shown and "Canary" not in shown


@pytest.mark.parametrize(("text", "is_shown"), [("Canary-1", False), ("postgres", True)])
def test_string_that_is_a_secret_in_one_of_many_roots(text, is_shown, module, spawn):
    """There are enough of them for worker processes."""
    files = {f"r{n}/main.tf": resource("a = 1") for n in range(24)}
    files |= {f"r{n}/override.tf": resource(f'a = "{text}"') for n in range(24)}
    module(files | {"r7/override.tf": resource(f'password = "{text}"')})
    status, shown, _ = spawn("preview", "-r")
    assert status == 0 and (text in shown) == is_shown


def test_part_that_only_the_old_revision_shows(commit, module, run):
    commit({"main.tf": block("locals", 'l = "old"') + resource("name = local.l")})
    module({"main.tf": block("locals", 'l = "canary"') + resource('password = "${local.l}-1"')})
    assert "canary" not in run("preview", "--since", "HEAD").words


@pytest.mark.parametrize(("also", "is_shown"), [("", False), ('engine = "canary"', True)])
def test_plain_word_that_was_a_secret(also, is_shown, commit, module, run):
    commit({"main.tf": resource('password = "canary"', also)})
    module({"main.tf": resource('note = "canary"', also)})
    assert ('note = "canary"' in run("preview", "--since", "HEAD").words) == is_shown


@pytest.mark.parametrize(
    "inputs",
    [
        '{ v = [{ password = "@@" }][0].password }',
        '{ v = yamldecode("db: { pwd: @@ }").db.pwd }',
        '{ v = "@@", db_password = "@@" }',
        '{ v = base64encode("redis://:@@@h") }',
    ],
)
def test_secret_in_a_terragrunt_unit(inputs, commit, module, run):
    unit = f"inputs = {inputs}\n"
    main = variable() + block('variable "db_password"', "default = null") + resource("a = var.v")
    commit({"main.tf": main, "terragrunt.hcl": unit.replace("@@", "Canary1")})
    module({"terragrunt.hcl": unit.replace("@@", "Canary2")})
    assert "inputs.v = (sensitive)" in (shown := run("preview", "--since", "HEAD").words)
    assert "Canary" not in shown


LOSES_A_KEY = {"main.tf": resource('tags = { a = "x", b = "y" }')}
PRIVATE = {
    "override": LOSES_A_KEY | {"private_override.tf": resource('tags = { a = "canary" } # canary')},
    "default": {
        "main.tf": variable('default = "a"') + resource("a = var.v"),
        "private_override.tf": variable('default = "canary"'),
    },
    "variable file": {
        "main.tf": variable() + resource("a = 1"),
        "override.tf": resource("a = upper(var.v)"),
        "private.auto.tfvars": 'v = "canary"\n',
    },
    "Terragrunt unit": {
        "main.tf": variable() + resource("a = 1"),
        "override.tf": resource("a = var.v"),
        "terragrunt.hcl": 'inputs = { v = read_terragrunt_config("private.hcl").locals.a }\n',
        "private.hcl": block("locals", 'a = "canary"'),
    },
    "data file of a Terragrunt unit": {
        "main.tf": variable() + resource("a = 1"),
        "override.tf": resource("a = var.v"),
        "terragrunt.hcl": 'inputs = yamldecode(file("private.yaml"))\n',
        "private.yaml": "v: canary\n",
    },
    "data file": {
        "main.tf": resource("a = 1"),
        "override.tf": resource('a = yamldecode(file("private.yaml")).a'),
        "private.yaml": "a: canary\n",
    },
}


@pytest.mark.parametrize("name", PRIVATE)
def test_ignored_file_is_shown_but_not_posted(name, commit, run):
    commit(PRIVATE[name] | {".gitignore": "private*\n"})
    assert "canary" in run("preview").words.lower()
    for command in POSTED:
        assert "canary" not in run(*command).words.lower()
    assert "canary" in run(*POSTED[0], "--show-secrets").words.lower()


@pytest.mark.parametrize("name", PRIVATE)
def test_encrypted_file_is_masked_everywhere(name, commit, run):
    commit(PRIVATE[name] | {".gitattributes": "private* filter=git-crypt\n"})
    for command in ("preview",), ("preview", "--format", "json"), ("check", "--notes"):
        assert "canary" not in run(*command).words.lower()
    assert "canary" in run("preview", "--show-secrets").words.lower()


def test_syntax_error_in_an_encrypted_file(commit, run):
    commit({"override.tf": resource('a = "canary" 1'), ".gitattributes": "*.tf filter=git-crypt"})
    assert "a = (sensitive)" in run("check").words


def test_environment_is_shown_but_not_posted(module, run, monkeypatch):
    module({"main.tf": variable() + resource("a = 1"), "override.tf": resource("a = var.v")})
    monkeypatch.setenv("TF_VAR_v", "canary")
    assert "canary" in run("preview").words
    assert "canary" not in run(*POSTED[0]).words
    module({"terraform.tfvars": 'v = "public"\n'})
    assert "public" in run(*POSTED[0]).words
