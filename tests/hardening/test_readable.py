"""Masking leaves ordinary things readable."""

import pytest

from tests.hardening.leaks import ON, block, resource, variable


@pytest.mark.parametrize(
    "line",
    [
        "password_length = 16",
        'secret_arn = "arn:aws:secretsmanager:eu-west-1:1:secret:db"',
        'key = "state/prod.tfstate"',
        "manage_master_user_password = true",
        "password = lower(path.module)",
        'password = try(path.module, "")',
        "users = [for p in [] : { password = p }]",
        'url = "https://example.com:8443/a@b"',
        'script = "export TOKEN=$TOKEN"',
        'script = "login --password $(cat f) --token=$token --secret-id a"',
        'script = "A_TOKEN=${path.root} ./run fast"',
        'url = "https://h:${path.root}/a@b"',
        'image = "docker://alpine:3@sha256:abc"',
        'image = "repo/secret:1.0"',
        'text = "secret: true"',
        'header = "Authorization: Bearer $(gcloud auth)"',
        "password = { main = path.root }",
        'proxy_pass = "http://app"',
        'bypass = "AzureServices"',
        'image_pull_secrets = [{ name = "registry" }]',
        'secrets = [{ name = "DB_PASSWORD", valueFrom = "arn:aws:ssm:::db" }]',
        'password = path.root == "prod" ? path.root : lookup({}, "key", null)',
        "secrets = length(path.root) > 8 ? [1] : []",
    ],
)
def test_ordinary_line_is_shown(module, run, line):
    result = run("preview", cwd=module({"main.tf": resource(), "override.tf": resource(line)}))
    assert line in result.words


@pytest.mark.parametrize(
    "line", ["ami = “ami-123”", r'path = "C:\Users\me"', 'name = "web', "size: 2"]
)
def test_syntax_error_with_no_sign_of_a_secret_is_shown(module, run, line):
    module({"main.tf": variable(ON) + resource(), "override.tf": resource(line)})
    assert line in run("check").words


def test_switch_that_is_declared_secret_is_masked(module, run):
    module({"main.tf": resource(), "override.tf": resource("a = sensitive(true)")})
    assert "a = sensitive((sensitive))" in run("preview").words


def test_type_of_a_sensitive_variable_is_shown(module, run):
    module({"main.tf": variable(ON), "override.tf": variable("type = string")})
    assert "type = string" in run("preview").words


def test_ordinary_value_in_a_variable_file_is_shown(module, run):
    base = variable("default = 1") + block('variable "pin"', ON)
    inputs = '{"v": 3, "pin": "canary"}'
    module({"main.tf": base, "override.tf": variable("default = 2"), "a.auto.tfvars.json": inputs})
    assert '{"v": 3, "pin": (sensitive)}' in run("check").words


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        ("aws_api_gateway_method", 'authorization = "@"'),
        ("aws_efs_file_system", 'creation_token = "@"'),
        ("google_secret_manager_secret_version", 'secret = "@"'),
        ("kubernetes_pod", 'spec {\nvolume {\nsecret {\nitems {\nkey = "@"\n}\n}\n}\n}'),
        ("aws_cognito_user_pool_client", 'token_validity_units {\naccess_token = "@"\n}'),
        ("aws_ssm_parameter", 'insecure_value = "@"'),
    ],
)
def test_argument_that_the_index_knows_is_shown(module, run, header, lines):
    base = block(f'resource "{header}" "a"', lines)
    module({"main.tf": base.replace("@", "old"), "override.tf": base.replace("@", "new")})
    text = run("preview").out
    assert '"new"' in text and "(sensitive" not in text
    effects = run("preview", "--format", "json").json["modules"][0]["effects"]
    assert "'new'" in str(effects) and "$sensitive" not in str(effects)


@pytest.mark.parametrize(
    "lines",
    [
        "creation_token = var.v",
        "authorization = var.v",
        "image_pull_secrets = var.v",
        "secret {\nkey = var.v\n}",
        "spec = { secret = { key = var.v } }",
        'dynamic "secret" {\nfor_each = [var.v]\ncontent {\nkey = secret.value\n}\n}',
    ],
)
def test_weak_guess_does_not_spread_back(module, run, lines):
    base = variable('default = "app"') + block('resource "acme_db" "a"', lines)
    module({"main.tf": base, "override.tf": variable('default = "shop"')})
    assert run("eval", "var.v").out == '"shop"\n'
    assert '+ default = "shop"' in run("preview").words


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ('yamldecode(file("a.yaml")).user', '"me"'),
        ("local.l.user", '"me"'),
        ('var.token != "" ? "on" : "off"', '"on"'),
        ('length(var.token) > 0 ? "on" : "off"', '"on"'),
        ('keys({ for k, v in { a = { token = "x" } } : k => v if v.token != null })[0]', '"a"'),
        ('keys({ secrets = { db = "canary" } }.secrets)[0]', '"db"'),
    ],
)
def test_neighbour_of_a_secret_is_shown(module, run, expression, shown):
    base = block('variable "token"', 'default = "canary"')
    base += block("locals", 'l = { user = "me", pin = "canary" }')
    base += block('resource "acme_db" "a"', "password = local.l.pin")
    module({"main.tf": base, "a.yaml": "user: me\npassword: canary\n"})
    assert run("eval", expression).out == f"{shown}\n"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgres://me:p@ss@db/app", "postgres://me:(sensitive)@db/app"),
        ("A=1\\nTOKEN=a b\\nB=2", "A=1\\nTOKEN=(sensitive)\\nB=2"),
        ("Server=h;Password=a;Database=d", "Server=h;Password=(sensitive);Database=d"),
        ("https://h/?token=a&ref=v2", "https://h/?token=(sensitive)&ref=v2"),
        ("run TOKEN='a b' fast", "run TOKEN='(sensitive)' fast"),
    ],
)
def test_rest_of_a_string_is_shown(module, run, text, shown):
    module({"main.tf": resource(), "override.tf": resource(f'a = "{text}"')})
    assert f'a = "{shown}"' in run("preview").words


@pytest.mark.parametrize(("function", "is_shown"), [("upper", True), ("sha256", False)])
def test_part_that_is_made_from_a_shown_value(module, run, function, is_shown):
    main = variable('default = "prod"') + block("locals", f"part = {function}(var.v)")
    module({"main.tf": main + resource('password = "${local.part}-1"', "name = var.v")})
    assert (run("eval", "local.part").out != "(sensitive value)\n") == is_shown


def test_masked_key_reads_only_its_own_instance(module, run):
    base = block('variable "token"', 'default = "a"') + block("locals", "n = 1")
    base += block('resource "acme_db" "a"', "for_each = { a = 1, b = local.n }", "n = each.value")
    base += block('resource "acme_db" "b"', "a = acme_db.a[var.token].arn")
    module({"main.tf": base, "override.tf": block("locals", "n = 2")})
    effects = run("preview", "--format", "json").json["modules"][0]["effects"]
    assert [effect["address"] for effect in effects] == ['acme_db.a["b"]']


@pytest.mark.parametrize(
    ("comment", "loss"),
    [("", "2 masked keys"), ("# tfoverride:ignore lost-keys(canary)", "1 masked key")],
)
def test_masked_map_still_warns_of_lost_keys(module, run, comment, loss):
    header = 'resource "kubernetes_secret" "s"'
    base = block(header, 'data = { user = "u", pin = "p", canary = "c" }')
    module({"main.tf": base, "override.tf": block(header, comment, 'data = { user = "u" }')})
    result = run("check")
    assert f"`data` loses {loss}" in result.words and "canary" not in result.words


def test_loss_of_a_masked_key_can_be_accepted_by_name(module, run):
    header = 'resource "kubernetes_secret" "s"'
    override = block(header, "# tfoverride:ignore lost-keys(pin)", 'data = { user = "u" }')
    module({"main.tf": block(header, 'data = { user = "u", pin = "p" }'), "override.tf": override})
    assert run("check", "--notes", "--format", "json").json["diagnostics"] == []
