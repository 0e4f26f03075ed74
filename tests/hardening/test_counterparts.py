"""What is secret at either of two revisions is masked at both."""

import pytest

from tests.hardening.leaks import CHILD, ON, block, call, resource, variable
from tfoverride.merge.model import Side
from tfoverride.options import Options
from tfoverride.schedule import Roots
from tfoverride.source import Span
from tfoverride.workspace.disk import Disk

LOCAL = block("locals", 'l = "canary"')
PLAIN_CHILD = {"m/main.tf": variable()}

# The files of a revision that holds a secret, and of one where nothing shows that it does.
PAIRS = {
    "variable": (variable(ON, 'default = "canary"'), variable('default = "canary"')),
    "variable's map": (variable(ON, "default = {}"), variable("default = { canary = 1 }")),
    "output": (block('output "o"', ON, "value = 1"), block('output "o"', 'value = "canary"')),
    "local in an output": (
        block('output "o"', ON, "value = 1"),
        LOCAL + block('output "o"', "value = local.l"),
    ),
    "local that fed a password": (LOCAL + resource("password = local.l"), LOCAL),
    "local that was wrapped": (block("locals", 'l = sensitive("canary")'), LOCAL),
    "argument that was wrapped": (resource('a = sensitive("canary")'), resource('a = "canary"')),
    "argument with a label": (
        resource('name = "db_password"', 'value = "canary"'),
        resource('name = "db"', 'value = "canary"'),
    ),
    "module input": (
        {"main.tf": call('source = "./m"', 'v = "canary"'), **CHILD},
        {"main.tf": call('source = "./m"', 'v = "canary"'), **PLAIN_CHILD},
    ),
    "tfvars": (
        {"main.tf": variable(ON), "terraform.tfvars": 'v = "canary"\n'},
        {"main.tf": variable(), "terraform.tfvars": 'v = "canary"\n'},
    ),
}
# Here only the string itself ties the two together.
SAME_STRING = {
    "moved to a local": (resource('password = "canary"'), LOCAL),
    "inside a function": (resource('password = "canary"'), resource('a = base64encode("canary")')),
    "out of a URL": (resource('a = "x://u:canary@h"'), LOCAL),
    "out of tfvars": (
        {"main.tf": block('variable "token"'), "terraform.tfvars": 'token = "canary"\n'},
        {"main.tf": variable(), "terraform.tfvars": 'v = "canary"\n'},
    ),
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load a revision from a directory of its own, and give a function that shows all of it."""

    def load(name, files, word):
        directory = tmp_path / name
        for path, text in (files if isinstance(files, dict) else {"main.tf": files}).items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_text(text.replace("canary", word))
        monkeypatch.chdir(directory)
        configuration = Roots(Disk(), Options()).load(".")
        sources = list(configuration.inputs.sources)
        sources += [file.source for merge in configuration.merges for file in merge.module.files]

        def show():
            monkeypatch.chdir(directory)
            redactor = configuration.redactor
            texts = [redactor.text(Span(source, 0, len(source.text))) for source in sources]
            return texts, [redactor.console(value) for value in values_of(configuration) if value]

        return configuration.redactor, show

    return load


def values_of(configuration):
    for merge in configuration.merges:
        for address, target in merge.targets.items():
            if address.type == "variable":
                path = configuration.after.path_of(merge)
                yield configuration.after.variable(path, address.names[0])
            for slot in target.settings():
                yield configuration.value(merge, target, slot, Side.AFTER)


def leaks(shown):
    return any(word in str(shown) for word in ("canary", "Y2FuYXJ5"))


@pytest.mark.parametrize("name", PAIRS | SAME_STRING)
def test_secret_of_one_revision_is_masked_in_both(load, name):
    secret_files, plain_files = (PAIRS | SAME_STRING)[name]
    word = "canary1" if name in SAME_STRING else "canary2"
    _, show_alone = load("alone", plain_files, word)
    texts, values = show_alone()
    assert leaks(texts) and leaks(values)

    old, show_old = load("old", secret_files, "canary1")
    new, show_new = load("new", plain_files, word)
    new.share_secrets_with(old)
    assert not leaks(show_old())
    assert not leaks(show_new())


def test_ordinary_values_stay_readable_beside_a_counterpart(load):
    files = resource('password = "secret-1"', 'creation_token = "shop"', 'name = "shop"')
    old, _ = load("old", files, "")
    new, show = load("new", files, "")
    new.share_secrets_with(old)
    texts, values = show()
    assert 'name = "shop"' in texts[0] and '"shop"' in values
