"""The engines whose behaviour tfoverride reproduces."""

from typing import NamedTuple


class Engine(NamedTuple):
    name: str
    title: str
    verified_version: str
    # Of two files with one stem and one syntax, the earlier suffix hides the later.
    suffixes: tuple[str, ...]


TERRAFORM = Engine("terraform", "Terraform", "1.15.5", (".tf", ".tf.json"))
OPENTOFU = Engine("opentofu", "OpenTofu", "1.11.5", (".tofu", ".tofu.json", ".tf", ".tf.json"))
ENGINES = {engine.name: engine for engine in (TERRAFORM, OPENTOFU)}
