"""Terraform's plans for AWS objects that exist, with a state that is made up from a first plan."""

import json
import subprocess
import zlib

from tests.conformance.engine import STATE, EngineFailure
from tests.providers.builder import setups
from tfoverride.providers import index
from tfoverride.providers.model import Attribute, BodySchema, SchemaOrigin
from tfoverride.values.types import STRING

_AWS = "hashicorp/aws"
_NO_SCHEMA = BodySchema({}, {})
# Each round carries the made-up values one reference further.
_MOST_ROUNDS = 5
PROVIDER = "\n".join(
    [
        'provider "aws" {',
        'region = "eu-west-1"',
        *(f"{name} = {json.dumps(value)}" for name, value in setups.AWS.items()),
        "}\n",
    ]
)


class Refusal(Exception):
    """The errors of a plan."""


class Terraform:
    """Runs in one directory, inside the sandbox."""

    def __init__(self, installed, place, directory):
        self._program = installed / "env" / "bin" / "terraform"
        self._directory = directory
        plugins = list(installed.glob(f"env/plugins/*/{_AWS}/{index.VERSIONS[_AWS]}/*"))
        if not plugins:
            raise EngineFailure(f"{installed} has no {_AWS} {index.VERSIONS[_AWS]}: `make engines`")
        # This spares a checksum of the large binary in every command.
        overrides = f'dev_overrides {{\n"{_AWS}" = "{plugins[0]}"\n}}'
        settings = place.home / "cli.tfrc"
        settings.write_text(f"provider_installation {{\n{overrides}\n}}\n", encoding="utf-8")
        self._environment = place.environment | {"TF_CLI_CONFIG_FILE": str(settings)}

    def actions(self):
        """What a plan does, by address. An object that stays as it is has no entry."""
        messages = self._run("plan", "-json", "-refresh=false", "-lock=false", "-out=plan")
        changes = [each["change"] for each in messages if each["type"] == "planned_change"]
        return {change["resource"]["addr"]: change["action"] for change in changes}

    def pretend_to_apply(self):
        """Writes the state that a plan predicts. Gives the addresses that never come to rest."""
        (self._directory / STATE).unlink(missing_ok=True)
        pending = self.actions()
        for _ in range(_MOST_ROUNDS):
            (plan,) = self._run("show", "-json", "plan")
            (self._directory / STATE).write_text(json.dumps(_state(plan)), encoding="utf-8")
            before, pending = pending, self.actions()
            if not pending or pending == before:
                break
        return set(pending)

    def install_modules(self):
        self._run("get")

    def _run(self, *arguments):
        done = subprocess.run(
            [self._program, *arguments],
            cwd=self._directory,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        messages = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
        if done.returncode:
            errors = [each["diagnostic"] for each in messages if each.get("@level") == "error"]
            # A provider that crashes fails every object that it was still to plan.
            if not errors or any(each["summary"] == "Plugin did not respond" for each in errors):
                raise EngineFailure(f"terraform {arguments[0]} failed:\n{done.stderr[:3000]}")
            raise Refusal(errors)
        return messages


def _state(plan):
    versions = dict(_schema_versions(plan["planned_values"]["root_module"]))
    resources = {}
    for planned in plan["resource_changes"]:
        address, change = planned["address"], planned["change"]
        schema = index.find(_AWS, "resource", planned["type"], SchemaOrigin.INDEX)
        instance = {
            "schema_version": versions[address],
            "attributes": _applied(change["after"], change["after_unknown"], schema, address),
            # Without these, an object with a secret is updated in every plan.
            "sensitive_attributes": list(_marked_paths(change["after_sensitive"], [])),
            "index_key": planned.get("index"),
        }
        key = planned.get("module_address", ""), planned["type"], planned["name"]
        header = dict(zip(["module", "type", "name"], key, strict=True))
        header |= {"mode": "managed", "provider": f'provider["{planned["provider_name"]}"]'}
        resources.setdefault(key, header | {"instances": []})["instances"].append(instance)
    return {"version": 4, "serial": 1, "lineage": "made-up", "resources": list(resources.values())}


def _schema_versions(module):
    for resource in module.get("resources", []):
        yield resource["address"], resource["schema_version"]
    for child in module.get("child_modules", []):
        yield from _schema_versions(child)


def _applied(value, unknowns, schema, address):
    """The planned value with something in the place of each unknown."""
    if unknowns is True:
        return f"id-{zlib.crc32(address.encode()):08x}"
    if isinstance(unknowns, list):
        pairs = enumerate(zip(value, unknowns, strict=True))
        return [_applied(*pair, schema, f"{address}{position}") for position, pair in pairs]
    if not unknowns:
        return value
    filled = dict(value)
    for name, inner in unknowns.items():
        if inner is True and name != "id":
            filled[name] = _made_up(name, schema, address)
        else:
            nested = schema.nested(name) or _NO_SCHEMA
            filled[name] = _applied(value.get(name), inner, nested, address)
    return filled


def _made_up(name, schema, address):
    """What only the cloud knows is left empty."""
    if name == "arn":
        return f"arn:aws:iam::123456789012:role/{zlib.crc32(address.encode()):08x}"
    if schema.takes_blocks(name):
        return []
    attribute = schema.attributes.get(name, Attribute())
    if name.endswith("_id") and attribute.type is STRING and not attribute.is_settable:
        return _applied(None, True, schema, address + name)
    return {"list": [], "set": [], "map": {}}.get(attribute.type.kind)


def _marked_paths(marks, path):
    if marks is True:
        yield path
    elif isinstance(marks, dict):
        for name, inner in marks.items():
            yield from _marked_paths(inner, [*path, {"type": "get_attr", "value": name}])
    elif isinstance(marks, list):
        for position, inner in enumerate(marks):
            step = {"type": "index", "value": {"type": "number", "value": position}}
            yield from _marked_paths(inner, [*path, step])
