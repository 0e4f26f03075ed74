"""The built-in index masks what a provider calls sensitive, with no `--schema`."""

import json

import pytest

from tests.hardening.leaks import block
from tfoverride.providers import index
from tfoverride.providers.model import SchemaOrigin


def sensitive_paths(schema, known):
    """The names that lead to each settable sensitive attribute. Types share nested blocks."""
    if id(schema) not in known:
        paths = []
        for name, attribute in schema.attributes.items():
            is_secret = schema.is_sensitive(name) or attribute.is_write_only
            if is_secret and attribute.is_settable:
                paths.append((name,))
        for name, nested in schema.block_types.items():
            paths += [(name, *path) for path in sensitive_paths(nested, known)]
        known[id(schema)] = paths
    return known[id(schema)]


def sensitive_attributes(source):
    for block_type, name in index.types(source):
        schema = index.find(source, block_type, name, SchemaOrigin.INDEX)
        for path in sensitive_paths(schema, {}):
            yield block_type, name, path


def native(attributes, provider, secret):
    text = ""
    for number, (block_type, name, (*parents, last)) in enumerate(attributes):
        lines = [*(f"{parent} {{" for parent in parents), f'{last} = "{secret}"']
        lines += ["}"] * len(parents)
        if block_type == "provider":
            text += block(f'provider "{provider}"', f'alias = "n{number}"', *lines)
        else:
            text += block(f'{block_type} "{name}" "n{number}"', *lines)
    return text


def in_json(attributes, provider, secret):
    data = {}
    for number, (block_type, name, path) in enumerate(attributes):
        body = secret
        for step in reversed(path):
            body = {step: body}
        if block_type == "provider":
            data.setdefault("provider", []).append({provider: {"alias": f"n{number}", **body}})
        else:
            data.setdefault(block_type, {}).setdefault(name, {})[f"n{number}"] = body
    return json.dumps(data, indent=1)


@pytest.mark.parametrize(("suffix", "write"), [("tf", native), ("tf.json", in_json)])
@pytest.mark.parametrize("source", index.VERSIONS)
def test_every_settable_sensitive_attribute_is_masked(source, suffix, write, module, run):
    provider = source.partition("/")[2]
    attributes = list(sensitive_attributes(source))
    if provider in ("aws", "azurerm", "google", "kubernetes", "local", "tls"):
        assert attributes
    module(
        {
            f"main.{suffix}": write(attributes, provider, "canary-old"),
            f"override.{suffix}": write(attributes, provider, "canary-new"),
        }
    )
    shown = run("preview", "--format", "json", "--show-secrets")
    blocks = shown.json["modules"][0]["blocks"]
    assert ["canary-new" in str(each) for each in blocks] == [True] * len(attributes)
    assert bool(shown.json["modules"][0]["effects"]) == any(a[0] == "resource" for a in attributes)
    for format in ("json", "text"):
        lines = run("preview", "--format", format).out.split("\n")
        assert [line for line in lines if "canary" in line] == []
