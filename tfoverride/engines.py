"""The engines whose behaviour tfoverride reproduces, and how they differ.

The other differences are in the grammar (`module/grammar.py`) and the merge rules.
"""

from typing import NamedTuple

NEWER_ENGINE_HINT = "a newer engine than tfoverride knows may accept it"


class Engine(NamedTuple):
    """Terraform or OpenTofu."""

    name: str
    title: str
    # The host of a provider whose source names none.
    registry: str
    # The newest version whose source was read for new syntax.
    newest_version: str
    # Of two files with one stem and one syntax, the earlier suffix hides the later.
    suffixes: tuple[str, ...]
    # The names of the object that has `workspace` and `applying`.
    object_names: tuple[str, ...]
    takes_ephemeral_count: bool
    # `for_each` takes an empty set whatever the type of its elements.
    takes_any_empty_set: bool
    # `terraform_data` has a `store` block.
    has_data_store: bool
    # What a `removed` block with no `destroy` does to the object.
    removed_destroys_by_default: bool
    # A module call that gains or loses `count` is moved to or from `[0]`, as a resource is.
    implies_module_moves: bool
    # `value["name"]` fails on an unknown object whose type has no such attribute.
    checks_keys_of_unknown_objects: bool
    # The functions that only the other engine has.
    missing_functions: frozenset[str]
    # `templatestring` takes only a reference to its template, always gives a string, and takes
    # on the marks of variables that it does not use.
    strict_templatestring: bool
    # The functions that the template of each cannot call.
    barred_in_templatefile: frozenset[str]
    barred_in_templatestring: frozenset[str]
    # A template may give null.
    null_templates: bool
    # `issensitive` is true for an unknown that is already marked.
    sensitive_while_unknown: bool
    # The kinds of value that `encode_tfvars` takes.
    tfvars_sources: tuple[str, ...]
    # `contains` may look for null, and `merge` takes only null objects. Both from Terraform 1.16.
    takes_nulls: bool
    # In YAML, `<<` takes a list of mappings. From OpenTofu 1.12.
    merges_yaml_lists: bool


_TEMPLATE_FUNCTIONS = frozenset({"templatefile", "templatestring"})
_FILE_FUNCTIONS = frozenset(
    {
        "file",
        "filebase64",
        "filebase64sha256",
        "filebase64sha512",
        "fileexists",
        "filemd5",
        "fileset",
        "filesha1",
        "filesha256",
        "filesha512",
    }
)

TERRAFORM = Engine(
    name="terraform",
    title="Terraform",
    registry="registry.terraform.io",
    newest_version="1.16",
    suffixes=(".tf", ".tf.json"),
    object_names=("terraform",),
    takes_ephemeral_count=False,
    takes_any_empty_set=True,
    has_data_store=True,
    removed_destroys_by_default=True,
    implies_module_moves=False,
    checks_keys_of_unknown_objects=True,
    missing_functions=frozenset({"base64gunzip", "cidrcontains", "urldecode"}),
    strict_templatestring=True,
    barred_in_templatefile=_TEMPLATE_FUNCTIONS,
    barred_in_templatestring=_TEMPLATE_FUNCTIONS | _FILE_FUNCTIONS,
    null_templates=False,
    sensitive_while_unknown=True,
    tfvars_sources=("object", "map"),
    takes_nulls=True,
    merges_yaml_lists=False,
)
OPENTOFU = Engine(
    name="opentofu",
    title="OpenTofu",
    registry="registry.opentofu.org",
    newest_version="1.12",
    suffixes=(".tofu", ".tofu.json", ".tf", ".tf.json"),
    object_names=("terraform", "tofu"),
    takes_ephemeral_count=True,
    takes_any_empty_set=False,
    has_data_store=False,
    removed_destroys_by_default=False,
    implies_module_moves=True,
    checks_keys_of_unknown_objects=False,
    missing_functions=frozenset({"convert"}),
    strict_templatestring=False,
    barred_in_templatefile=frozenset(),
    barred_in_templatestring=frozenset(),
    null_templates=True,
    sensitive_while_unknown=False,
    tfvars_sources=("object",),
    takes_nulls=False,
    merges_yaml_lists=True,
)
ENGINES = {engine.name: engine for engine in (TERRAFORM, OPENTOFU)}
