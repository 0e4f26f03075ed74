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


def test_type_of_a_sensitive_variable_is_shown(module, run):
    module({"main.tf": variable(ON), "override.tf": variable("type = string")})
    assert "type = string" in run("preview").words


def test_ordinary_value_in_a_variable_file_is_shown(module, run):
    base = variable("default = 1") + block('variable "pin"', ON)
    inputs = '{"v": 3, "pin": "canary"}'
    module({"main.tf": base, "override.tf": variable("default = 2"), "a.auto.tfvars.json": inputs})
    assert '{"v": 3, "pin": (sensitive)}' in run("check").words
