"""What the index settles with no `--schema`, and what it leaves open for other versions."""

import json

import pytest

from tfoverride.providers.index import VERSIONS

AWS = VERSIONS["hashicorp/aws"]
UNKNOWN = object()


def lock(version, name="aws"):
    text = f'provider "registry.terraform.io/hashicorp/{name}" {{ version = "{version}" }}'
    return {".terraform.lock.hcl": text}


def requiring(**parts):
    settings = {"terraform": {"required_providers": {"aws": parts}}}
    return {"versions.tf.json": json.dumps(settings)}


def resource(body, type="aws_instance"):
    return f'resource "{type}" "x" {{\n{body}\n}}\n'


@pytest.fixture
def merged(module, run):
    """The override's last layer and the findings, for a base and an override of one resource."""

    def merged(base, override, files=(), type="aws_instance"):
        module({"main.tf": resource(base, type), "override.tf": resource(override, type)})
        module(dict(files))
        report = run("preview", "--format", "json").json
        (block,) = report["modules"][0]["blocks"]
        layers = [layer for setting in block["settings"] for layer in setting["layers"]]
        layer = [layer for layer in layers if layer["file"] == "override.tf"][-1]
        outcome = "unknown" if layer["uncertain"] else layer["outcome"]
        return outcome, [f"{d['severity']}: {d['message']}" for d in report["diagnostics"]]

    return merged


OTHER_VERSIONS = {
    "no-lock": {},
    "older": lock("6.1.0"),
    "newer": lock("6.999.0"),
    "other-major": lock("5.100.0"),
    "stale-lock": lock(AWS) | requiring(version="~> 5.0"),
}
other_versions = pytest.mark.parametrize("files", OTHER_VERSIONS.values(), ids=list(OTHER_VERSIONS))


@other_versions
def test_a_name_that_the_index_lacks_may_be_another_versions(files, merged):
    assert merged("", "cpu_core_count = 2", files) == ("effective", [])


@other_versions
def test_a_name_close_to_one_in_the_index_only_looks_misspelt(files, merged):
    outcome, (finding,) = merged("", "monitorring = true", files)
    assert outcome == "unknown"
    assert finding.startswith("warning: `monitorring` looks like a misspelling of `monitoring`")


def test_a_name_is_certainly_dropped_at_the_locked_version(merged):
    outcome, (finding,) = merged("", "cpu_core_count = 2", lock(AWS))
    assert outcome == "ignored" and "no effect" in finding


def test_the_roots_lock_file_covers_its_children(module, run):
    call = 'module "m" { source = "./m" }'
    module({"main.tf": call, "m/main.tf": resource(""), "m/override.tf": resource("zzz = 1")})
    assert run("check").status == 0
    module(lock(AWS))
    assert "`zzz` has no effect" in run("check").words


def test_an_attribute_that_cannot_be_set_is_not_suggested(merged):
    assert merged("", "public_dsn = 1") == ("effective", [])


def test_a_name_in_the_index_is_no_misspelling_of_one_in_the_base(merged):
    assert merged("monitorring = true", "monitoring = true") == ("effective", [])


def test_a_fork_is_not_judged_by_the_index(merged):
    assert merged("", "monitorring = true", requiring(source="example/aws")) == ("effective", [])


ERRORS = {
    "required": ('name = "n"', 'type = "String"', "aws_ssm_parameter"),
    "dynamic": ("", 'dynamic "zzz" {\nfor_each = []\ncontent {}\n}', "aws_instance"),
    "dynamic-argument": ("", 'dynamic "ami" {\nfor_each = []\ncontent {}\n}', "aws_instance"),
}


@pytest.mark.parametrize(("base", "override", "type"), ERRORS.values(), ids=list(ERRORS))
def test_only_the_locked_version_gives_an_error(base, override, type, merged):
    assert merged(base, override, type=type)[0] != "rejected"
    assert merged(base, override, lock(AWS), type)[0] == "rejected"


@pytest.mark.parametrize("files", [{}, lock(AWS)], ids=["no-lock", "locked"])
def test_the_index_refuses_no_value_and_no_reference(files, module, run):
    override = resource('arn = "a"\nmonitoring = "maybe"\nroot_block_device { newer = 1 }')
    outputs = """
        output "a" { value = aws_instance.x.newer }
        output "b" { value = aws_ssm_parameter.x.value }
        output "c" { value = aws_instance.x.root_block_device[*].newer }
    """
    parameter = resource('value = "v"', "aws_ssm_parameter")
    module({"main.tf": resource("") + parameter + outputs, "override.tf": override + parameter})
    module(files)
    assert run("check", "--fail-on", "error").status == 0


SPELLINGS = {
    "block-only": ("aws_instance", "ebs_block_device {}", "ebs_block_device = []", "ignored"),
    "block-wins": ("aws_instance", "ebs_block_device = []", "ebs_block_device {}", "effective"),
    "not-in-base": ("aws_instance", "", "ebs_block_device = []", "ignored"),
    "argument-only": ("aws_instance", "", "tags {}", "ignored"),
    "both": ("aws_security_group", "ingress {}", "ingress = []", "effective"),
    "both-argument-wins": ("aws_security_group", "ingress = []", "ingress {}", "ignored"),
    "files-agree": ("aws_instance", "ebs_block_device = []", "ebs_block_device = 1", "effective"),
    "newer-name": ("aws_instance", "newer {}", "newer = []", "unknown"),
    "object-over-blocks": ("acme_thing", "x {}", "x = {}", "ignored"),
    "list-over-blocks": ("acme_thing", "x {}", "x = []", "unknown"),
    "blocks-over-object": ("acme_thing", "x = {}", "x {}", "unknown"),
    "blocks-over-list": ("acme_thing", "x = []", "x {}", "ignored"),
}


@pytest.mark.parametrize(("type", "base", "override", "due"), SPELLINGS.values(), ids=SPELLINGS)
def test_argument_against_block(type, base, override, due, merged):
    assert merged(base, override, type=type)[0] == due


@pytest.mark.parametrize(
    "files", [lock("5.100.0"), requiring(version="~> 5.0"), requiring(version=">= 7")]
)
def test_another_major_version_may_spell_a_name_otherwise(files, merged):
    assert merged("ebs_block_device {}", "ebs_block_device = []", files)[0] == "unknown"


@pytest.mark.parametrize("constraint", [">= 5.0", "6.3.0", "~> 6.3.0", "> 6.50, < 6.52", "< 6.1"])
def test_a_constraint_that_admits_the_major_version_keeps_the_index(constraint, merged):
    files = requiring(version=constraint)
    assert merged("ebs_block_device {}", "ebs_block_device = []", files)[0] == "ignored"


def json_override(type, body):
    return {"override.tf.json": json.dumps({"resource": {type: {"x": body}}})}


def test_json_blocks_are_written_in_the_native_syntax(module, run):
    body = {"root_block_device": {"volume_size": 9, "tags": {"a": "b"}}, "tags": {"c": "d"}}
    module({"main.tf": resource(""), **json_override("aws_instance", body)})
    result = run("merge")
    assert "root_block_device { volume_size = 9 tags = {" in result.words and not result.err


def test_a_json_key_that_the_index_lacks_is_left_in_doubt(module, run):
    module({"main.tf": resource(""), **json_override("aws_instance", {"newer": {"a": 1}})})
    assert "JSON does not tell" in run("merge").out


@pytest.mark.parametrize(
    ("type", "name", "remains"),
    [("aws_instance", "ebs_block_device", True), ("aws_security_group", "ingress", False)],
)
def test_an_empty_json_list_empties_only_an_argument(type, name, remains, module, run):
    module({"main.tf": resource(f"{name} {{ kept = 1 }}", type), **json_override(type, {name: []})})
    result = run("merge")
    assert result.status == 0 and ("kept" in result.out) == remains


def generated(type, name, argument):
    loop = f'dynamic "{name}" {{\nfor_each = local.l\ncontent {{ {argument} = {name}.value }}\n}}'
    return {
        "main.tf": resource(loop, type) + 'locals { l = ["a", "b"] }',
        "override.tf": 'locals { l = ["b", "a"] }',
    }


@pytest.mark.parametrize(
    ("type", "name", "is_ordered"),
    [
        ("aws_instance", "ebs_block_device", False),
        ("aws_security_group", "ingress", False),
        ("aws_cloudfront_distribution", "ordered_cache_behavior", True),
        ("aws_instance", "newer", True),
    ],
)
def test_the_order_of_a_set_is_no_change(type, name, is_ordered, module, run):
    module(generated(type, name, "description"))
    report = run("preview", "--format", "json").json
    assert bool(report["modules"][0]["effects"]) == is_ordered
    assert ("block-order" in [d["code"] for d in report["diagnostics"]]) == is_ordered


def test_blocks_of_a_set_that_differ_only_in_a_newer_name_both_stay(module, run):
    module(generated("aws_instance", "ebs_block_device", "newer"))
    module({"override.tf": 'locals { l = ["c", "a"] }'})
    (effect,) = run("preview", "--format", "json").json["modules"][0]["effects"]
    assert effect["arguments"]["ebs_block_device"]["after"] == [{"newer": "a"}, {"newer": "c"}]


RESOURCES = """
    resource "random_pet" "x" {}
    resource "aws_instance" "x" {
      monitoring = "true"
      root_block_device { volume_size = "8" }
      ebs_block_device { device_name = "a" }
      ebs_block_device { device_name = "b" }
    }
    resource "aws_ssm_parameter" "x" { value_wo = "v" }
    data "cloudinit_config" "x" {
      part { content = "a" }
      dynamic "part" {
        for_each = ["b", "c"]
        content { content = part.value }
      }
    }
    data "cloudinit_config" "untyped" {
      part { content = 5 }
    }
    data "archive_file" "none" {}
    data "archive_file" "two" {
      dynamic "source" {
        for_each = ["a", "b", "a"]
        content {
          filename = source.value
          content  = "text"
        }
      }
    }
    data "archive_file" "untyped" {
      source { content = 1 }
      source { content = "1" }
    }
"""
VALUES = {
    "random_pet.x.prefix == null": True,
    "[random_pet.x][0].prefix == null": True,
    "random_pet.x.separator": UNKNOWN,
    "random_pet.x.newer": UNKNOWN,
    "aws_instance.x.get_password_data": UNKNOWN,
    "aws_ssm_parameter.x.value_wo == null": True,
    "length(data.cloudinit_config.x.part)": 3,
    "data.cloudinit_config.x.part[*].content": ["a", "b", "c"],
    "[for p in data.cloudinit_config.x.part : p.filename == null]": [True, True, True],
    "data.cloudinit_config.x.part[0].filename == null": True,
    "data.cloudinit_config.x.part[0].content_type": UNKNOWN,
    "data.cloudinit_config.untyped.part[*].content": ["5"],
    "aws_instance.x.monitoring == true": True,
    "length(aws_instance.x.root_block_device)": 1,
    "aws_instance.x.root_block_device[0].volume_size": 8,
    "length(aws_instance.x.ebs_block_device)": UNKNOWN,
    "length(aws_instance.x.metadata_options)": UNKNOWN,
    "length(data.archive_file.none.source)": 0,
    "length(data.archive_file.two.source)": 2,
    "length(data.archive_file.untyped.source)": UNKNOWN,
}


@pytest.mark.parametrize(("expression", "due"), VALUES.items(), ids=list(VALUES))
def test_value_of_a_reference(expression, due, module, run):
    module({"main.tf": RESOURCES})
    (result,) = run("eval", "--format", "json", expression).json["results"]
    assert "error" not in result and result.get("value", UNKNOWN) == due


def test_another_major_version_settles_no_value(module, run):
    module({"main.tf": RESOURCES, **lock("1.0.0", "cloudinit")})
    result = run("eval", "--format", "json", "length(data.cloudinit_config.x.part)")
    assert result.json["results"][0]["unknown"]


def test_only_what_the_provider_computes_may_change(module, run):
    outputs = """
        output "computed" { value = aws_instance.x.arn }
        output "default" { value = aws_instance.x.get_password_data }
    """
    module({"main.tf": resource('ami = "a"') + outputs, "override.tf": resource('ami = "b"')})
    effects = run("preview", "--format", "json").json["modules"][0]["effects"]
    assert {effect["address"] for effect in effects} == {"aws_instance.x", "output.computed"}
