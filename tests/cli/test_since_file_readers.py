"""Which roots `preview -r --since` compares when a change has files that a function may read."""

import pytest

from tests.sandbox import Sandbox
from tfoverride.compare.revisions import Revisions

FILES = {
    "named/main.tf": 'output "o" { value = file("${path.module}/../data/named.txt") }',
    "computed/main.tf": """
        locals { stem = "computed" }
        output "o" { value = file(format("../data/%s.txt", local.stem)) }
    """,
    "listed/main.tf": 'output "o" { value = fileset("../data/listed", "**") }',
    "caller/main.tf": """
        module "child" { source = "../child" }
        output "o" { value = module.child.o }
    """,
    "child/main.tf": 'output "o" { value = file("${path.module}/child.txt") }',
    "secret/main.tf": """
        locals { password = "canary-1234" }
        output "o" { value = templatefile("${path.module}/url.tpl", { p = local.password }) }
    """,
    "home/main.tf": 'output "o" { value = file("~/roots/data/home.txt") }',
    "data/home.txt": "old",
    "data/named.txt": "old",
    "data/computed.txt": "old",
    "data/listed/deep/a.txt": "old",
    "child/child.txt": "old",
    "secret/url.tpl": "old ${p}",
}


@pytest.fixture
def repository(module, tmp_path_factory, monkeypatch):
    sandbox = Sandbox(tmp_path_factory.mktemp("repository"), module(FILES), "roots")
    monkeypatch.chdir(sandbox.directory / "roots")
    monkeypatch.setenv("HOME", str(sandbox.directory))
    return sandbox.directory / "roots"


@pytest.fixture
def compared(monkeypatch):
    """The roots whose old revision is loaded."""
    names = []
    pair = Revisions.pair

    def recording(self, new):
        names.append(new.setup.name)
        return pair(self, new)

    monkeypatch.setattr(Revisions, "pair", recording)
    return names


@pytest.mark.parametrize(
    ("changed", "roots"),
    [
        ("README.md", []),
        ("data/named.txt", ["named"]),
        ("data/computed.txt", ["computed"]),
        ("data/home.txt", ["home"]),
        ("data/listed/deep/added.txt", ["listed"]),
        ("child/child.txt", ["caller"]),
    ],
)
def test_only_the_roots_that_read_a_changed_file_are_compared(
    repository, compared, run, changed, roots
):
    (repository / changed).write_text("new")
    document = run("preview", "-r", "--since", "HEAD", "--format", "json").json
    assert compared == roots
    assert [root["path"] for root in document["modules"] if root["effects"]] == roots


def test_a_deleted_file_reaches_the_root_that_computes_its_name(repository, compared, run):
    (repository / "data/computed.txt").unlink()
    run("preview", "-r", "--since", "HEAD")
    assert compared == ["computed"]


def test_a_secret_stays_masked_when_only_its_template_changes(repository, run):
    (repository / "secret/url.tpl").write_text("new ${p}")
    shown = run("preview", "-r", "--since", "HEAD").out
    assert "output.o" in shown and "canary-1234" not in shown
    assert "canary-1234" in run("preview", "-r", "--since", "HEAD", "--show-secrets").out
