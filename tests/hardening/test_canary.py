"""No secret shows in any output of any command, but for `merge` and `load`."""

import pytest

import tfoverride
from tests.hardening.leaks import LEAKS
from tfoverride.options import Options
from tfoverride.schedule import Roots
from tfoverride.workspace.disk import Disk


def commands():
    for format in ("text", "json", "markdown"):
        yield "preview", "--format", format, "--full"
    yield "preview", "--recursive"
    yield "hook", "preview", "override.tf"
    yield "preview", "--no-values"
    for format in ("text", "concise", "json", "github", "sarif"):
        yield "check", "--format", format, "--notes"
    addresses = list(Roots(Disk(), Options()).load(".").root.targets)
    values = [a.reference for a in addresses if a.type in ("variable", "locals", "resource")]
    for format in ("text", "json"):
        for address in addresses:
            yield "explain", address, "--format", format, "--full"
        yield "eval", "1", *values, "--format", format
        yield "eval", "1", *values, "--format", format, "--before"


def leaking_lines(result):
    return [line for line in (result.out + result.err).split("\n") if "canary" in line.lower()]


@pytest.fixture(params=LEAKS)
def options(request, module, monkeypatch):
    leak = LEAKS[request.param]
    module(leak.files)
    monkeypatch.setenv("COLUMNS", "120")
    for name, text in leak.environment:
        monkeypatch.setenv(name, text)
    return leak.options


def test_secret_shows_only_on_request(run, options):
    for command in commands():
        assert not leaking_lines(run(*command, *options)), command
    assert any(leaking_lines(run(*c, *options, "--show-secrets")) for c in commands())


def test_secret_is_not_in_what_writing_commands_report(run, options, tmp_path_factory):
    assert not leaking_lines(run("annotate", "--diff", *options))
    assert not leaking_lines(run("merge", "--out", tmp_path_factory.mktemp("out"), *options))


def test_secret_is_not_in_the_report_of_the_api(options):
    schema = "schema.json" if "--schema" in options else None
    variables = dict([options[1].split("=")]) if "--var" in options else None
    engine = "opentofu" if "--engine=opentofu" in options else None
    report = tfoverride.analyse(schema=schema, variables=variables, engine=engine)
    assert "canary" not in repr(report).lower()
