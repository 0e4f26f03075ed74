"""The packaged index, and the lookup in front of it."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.providers.builder import names
from tfoverride.errors import UsageError
from tfoverride.providers import index
from tfoverride.providers.model import Nesting, SchemaOrigin
from tfoverride.providers.schema import Schemas
from tfoverride.providers.schema_file import SchemaFile
from tfoverride.records import replace
from tfoverride.values.types import ANY
from tfoverride.workspace.disk import Disk

TESTS = Path(__file__).parents[1]
RECORDED = SchemaFile.load(Disk(), str(TESTS / "cases" / "schemas.json"))
DATA = Path(index.__file__).with_name("data")
AWS = index.VERSIONS["hashicorp/aws"]


def aws(name, block_type="resource"):
    return index.find("hashicorp/aws", block_type, name, SchemaOrigin.INDEX)


def schema_file(resources, source="registry.terraform.io/hashicorp/aws"):
    providers = {source: {"resource_schemas": resources}}
    document = {"format_version": "1.0", "provider_schemas": providers}
    return SchemaFile("schema.json", json.dumps(document).encode())


def lock(version, host="registry.terraform.io"):
    return f'provider "{host}/hashicorp/aws" {{\n  version = "{version}"\n  hashes = ["h1:x"]\n}}\n'


def test_there_are_two_files_for_each_provider_and_all_stay_small():
    files = list(DATA.iterdir())
    assert {file.name for file in files} == {
        index.file_name(source, part) for source in index.VERSIONS for part in ("names", "plans")
    }
    assert sum(file.stat().st_size for file in files) < 1_500_000


def test_it_holds_names_and_no_prose():
    for file in DATA.glob("*.names.gz"):
        for line in gzip.decompress(file.read_bytes()).decode().splitlines():
            assert re.fullmatch(r'[a-z]+ [\w-]+ [\w\[\]{},:"-]+', line)


def test_the_docs_give_each_version():
    page = (TESTS.parent / "docs" / "providers.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"\| `(\S+)` \| ([\d.]+) \|", page)) == index.VERSIONS


def test_flags_and_nesting():
    parameter = aws("aws_ssm_parameter")
    assert parameter.is_sensitive("value") and not parameter.is_sensitive("name")
    assert parameter.is_write_only("value_wo") and not parameter.is_write_only("value")
    assert parameter.required == ["name", "type"]
    assert not parameter.attributes["version"].is_settable
    instance = aws("aws_instance")
    assert instance.nested("root_block_device").nesting is Nesting.LIST
    assert instance.keeps_as_set("ebs_block_device") and instance.has_hidden_defaults
    group = aws("aws_security_group")
    assert "ingress" in group.attributes and group.takes_blocks("ingress")
    assert group.keeps_as_set("ingress") and not group.takes_blocks("tags")


@pytest.mark.parametrize("name", ["aws_instanc", "aws_instance [true,[[", "", "ü"])
def test_only_a_whole_type_name_is_found(name):
    assert aws(name) is None


def with_indexed_type(attribute):
    return attribute if attribute.type in index.TYPES.values() else replace(attribute, type=ANY)


def as_indexed(schema):
    return replace(
        schema,
        attributes={name: with_indexed_type(found) for name, found in schema.attributes.items()},
        block_types={name: as_indexed(inner) for name, inner in schema.block_types.items()},
        origin=SchemaOrigin.INDEX,
    )


@pytest.mark.parametrize("provider", ["cloudinit", "local", "null", "random", "tls"])
def test_it_agrees_with_the_recorded_schemas(provider):
    types = RECORDED.types(provider)
    assert types
    for block_type, name in types:
        expected = as_indexed(RECORDED.find(provider, block_type, name))
        assert index.find(provider, block_type, name, SchemaOrigin.INDEX) == expected


def test_the_builder_writes_each_line_as_it_is_packaged():
    for source in index.VERSIONS:
        text = gzip.decompress((DATA / index.file_name(source, "names")).read_bytes()).decode()
        for line in text.splitlines()[::40]:
            block_type, name, encoded = line.split(" ")
            schema = index.find(source, block_type, name, SchemaOrigin.INDEX)
            assert names.encode_type(schema) == encoded


@pytest.mark.parametrize(
    ("source", "is_found"),
    [
        ("aws", True),
        ("HashiCorp/AWS", True),
        ("registry.terraform.io/hashicorp/aws", True),
        ("registry.opentofu.org/hashicorp/aws", True),
        ("example/aws", False),
        ("example.com/hashicorp/aws", False),
        ("hashicorp/google", False),
    ],
)
def test_a_provider_is_matched_by_its_source_address(source, is_found):
    assert (Schemas().find(source, "resource", "aws_vpc") is not None) == is_found


def test_a_schema_file_beats_the_index_for_the_providers_that_it_has():
    given = schema_file({"aws_vpc": {"block": {"attributes": {"only": {"type": "string"}}}}})
    schemas = Schemas(given)
    vpc = schemas.find("hashicorp/aws", "resource", "aws_vpc")
    assert vpc.is_exact and vpc.names == ["only"]
    assert schemas.find("hashicorp/aws", "resource", "aws_instance") is None
    assert schemas.find("hashicorp/random", "resource", "random_pet").origin is SchemaOrigin.INDEX


@pytest.mark.parametrize(
    "block",
    [{"attributes": ["a"]}, {"block_types": {"a": {"nesting_mode": ["list"]}}}],
    ids=["attributes", "nesting"],
)
def test_a_malformed_schema_file_is_named(block):
    with pytest.raises(UsageError, match="is not as `providers schema -json` writes it"):
        schema_file({"aws_vpc": {"block": block}}).find("aws", "resource", "aws_vpc")


LOCKS = {
    "same": (lock(AWS), SchemaOrigin.INDEX_OF_LOCKED_VERSION),
    "opentofu": (lock(AWS, "registry.opentofu.org"), SchemaOrigin.INDEX_OF_LOCKED_VERSION),
    "windows": ("\ufeff" + lock(AWS).replace("\n", "\r\n"), SchemaOrigin.INDEX_OF_LOCKED_VERSION),
    "older": (lock("6.0.0"), SchemaOrigin.INDEX),
    "newer": (lock("6.999.0"), SchemaOrigin.INDEX),
    "other-major": (lock("5.100.0"), SchemaOrigin.INDEX_OF_OTHER_MAJOR),
    "other-host": (lock(AWS, "example.com"), SchemaOrigin.INDEX),
    "engines-disagree": (lock(AWS) + lock("6.0.0", "registry.opentofu.org"), SchemaOrigin.INDEX),
    "conflict": (f"<<<<<<< HEAD\n{lock(AWS)}=======\n", SchemaOrigin.INDEX),
    "binary": (b"\xff\xfe\x00", SchemaOrigin.INDEX),
}


@pytest.mark.parametrize(("text", "origin"), LOCKS.values(), ids=list(LOCKS))
def test_the_lock_file_decides_how_far_the_index_is_trusted(text, origin, module):
    module({".terraform.lock.hcl": text})
    schemas = Schemas().with_lock_file(Disk(), ".terraform.lock.hcl")
    assert schemas.find("hashicorp/aws", "resource", "aws_vpc").origin is origin


SPY = """
import sys
from tfoverride.cli.main import run
from tfoverride.providers import index

opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
run(["preview"])
print(index.find.cache_info().currsize, sum(path.endswith(".gz") for path in opened))
"""


@pytest.mark.parametrize(
    ("type", "types_and_files"),
    [("acme_thing", "0 0"), ("terraform_data", "0 0"), ("aws_vpc", "1 1")],
)
def test_only_what_is_in_use_is_loaded(type, types_and_files, module):
    block = f'resource "{type}" "x" {{}}'
    module({"main.tf": block, "override.tf": block})
    done = subprocess.run([sys.executable, "-c", SPY], capture_output=True, check=True)
    assert done.stdout.splitlines()[-1].decode() == types_and_files
