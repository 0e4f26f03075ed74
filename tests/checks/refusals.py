"""Small modules that the engines refuse for what an override does, and their near misses.

`make conformance` asks the engines for each verdict.
"""

from typing import NamedTuple


class Case(NamedTuple):
    """`code` is that of our error, or None if the engines accept the module."""

    code: str | None
    main: str
    override: str
    child: str = ""
    engines: tuple = ("terraform", "opentofu")
    override_name: str = "override.tf"

    @property
    def files(self):
        files = {"main.tf": self.main, self.override_name: self.override, "c/main.tf": self.child}
        return {name: text.replace(";", "\n") + "\n" for name, text in files.items() if text}


TOFU = ("opentofu",)
EAST = 'provider "tls" { alias = "east" };'
KEY = 'resource "tls_private_key" "k" {;algorithm = "ED25519";%s;};'
USE = 'resource "tls_private_key" "k" { provider = %s };'
CALL = 'module "c" {;source = "./c";%s;};'
RECALL = 'module "c" {;%s;};'
NEEDS = "terraform {;required_providers {;%s;};};"
TLS = NEEDS % 'tls = { source = "hashicorp/tls" }'
ALIASES = NEEDS % 'tls = { source = "hashicorp/tls", configuration_aliases = [%s] }'
PIN = NEEDS % 'tls = { source = "hashicorp/tls", version = "%s" }'
OWN = 'provider "tls" {;%s;proxy { from_env = true };};'
EACH = 'provider "tls" {;alias = "each";for_each = toset(["a"]);};'
PASSED = EAST + CALL % "providers = { tls.a = tls.east }"
DATA = 'resource "terraform_data" "x" {;%s;};'
HOST = 'connection { host = "host.invalid" };'
RUN = 'provisioner "%s" {;%s;};'
ECHO = DATA % (HOST + RUN % ("local-exec", 'command = "echo"'))
TYPED = 'variable "v" {;type = %s;default = null;};'
OBJECT = TYPED % "object({ a = string, l = list(object({ b = string })) })"
NEVER = OBJECT + DATA % "count = 0"
PART = 'data "cloudinit_config" "c" {;count = 0;%s;};'
DYNAMIC = 'dynamic "part" {;for_each = %s;content { content = %s };}'
PARTS = OBJECT + PART % 'part { content = "a" }'
PASS_DEFAULT = RECALL % "providers = { tls = tls }"
WIRING = "provider-wiring"
ATTRIBUTE = "undeclared-attribute"
PROVISIONER = "incomplete-provisioner"

CASES = {
    "alias-undeclared": Case(WIRING, EAST + KEY % "", USE % "tls.west"),
    "alias-quoted": Case(WIRING, EAST + KEY % "", USE % '"tls.west"'),
    "alias-with-no-instance": Case(WIRING, EAST + KEY % "count = 0", USE % "tls.west"),
    "alias-declared": Case(None, EAST + KEY % "", USE % "tls.east"),
    "default-undeclared": Case(None, EAST + KEY % "provider = tls.east", USE % "tls"),
    "alias-by-other-local-name": Case(
        None, NEEDS % 'ssl = { source = "hashicorp/tls" }' + EAST + KEY % "", USE % "ssl.east"
    ),
    "passes-undeclared": Case(
        WIRING,
        PASSED,
        RECALL % "providers = { tls.a = tls.west }",
        ALIASES % "tls.a" + KEY % "provider = tls.a",
    ),
    "passes-undeclared-unused": Case(
        WIRING, PASSED, RECALL % "providers = { tls.a = tls.west }", ALIASES % "tls.a"
    ),
    "passes-undeclared-as-default": Case(
        WIRING, EAST + CALL % "", RECALL % "providers = { tls = tls.west }", TLS + KEY % ""
    ),
    "passes-undeclared-to-empty-child": Case(
        WIRING, EAST + CALL % "", RECALL % "providers = { tls = tls.west }", DATA % ""
    ),
    "drops-required": Case(
        WIRING, PASSED, RECALL % "providers = { tls = tls.east }", ALIASES % "tls.a"
    ),
    "drops-used": Case(
        WIRING, PASSED, RECALL % "providers = { tls = tls.east }", TLS + KEY % "provider = tls.a"
    ),
    "drops-proxy": Case(
        None,
        PASSED,
        RECALL % "providers = { tls = tls.east }",
        TLS + 'provider "tls" { alias = "a" };' + KEY % "provider = tls.a",
    ),
    "drops-required-proxy": Case(
        WIRING,
        PASSED,
        RECALL % "providers = { tls = tls.east }",
        ALIASES % "tls.a" + 'provider "tls" { alias = "a" };' + KEY % "provider = tls.a",
    ),
    "drops-required-configured": Case(
        None,
        EAST + CALL % "",
        RECALL % "providers = { tls = tls.east }",
        ALIASES % "tls.a" + OWN % 'alias = "a"' + KEY % "provider = tls.a",
    ),
    "drops-default": Case(
        None,
        EAST + CALL % "providers = { tls = tls.east, tls.a = tls.east }",
        RECALL % "providers = { tls.a = tls.east }",
        ALIASES % "tls.a" + KEY % "",
    ),
    "drops-required-default": Case(
        WIRING,
        EAST + CALL % "providers = { tls = tls.east, tls.a = tls.east }",
        RECALL % "providers = { tls.a = tls.east }",
        ALIASES % "tls, tls.a" + KEY % "",
    ),
    "empty-map": Case(None, PASSED, RECALL % "providers = {}", ALIASES % "tls.a"),
    "passes-to-configured": Case(
        WIRING, EAST + CALL % "", RECALL % "providers = { tls = tls.east }", TLS + OWN % ""
    ),
    "passes-to-proxy": Case(
        None, EAST + CALL % "", RECALL % "providers = { tls = tls.east }", TLS + 'provider "tls" {}'
    ),
    "passes-to-argument": Case(
        WIRING,
        EAST + CALL % "",
        RECALL % "providers = { tls = tls.east }",
        TLS + 'provider "tls" { a = 1 }',
    ),
    "passes-to-version": Case(
        WIRING,
        EAST + CALL % "",
        RECALL % "providers = { tls = tls.east }",
        TLS + 'provider "tls" { version = ">= 1" }',
    ),
    "passes-unasked": Case(
        None, EAST + CALL % "", RECALL % "providers = { tls.b = tls.east }", TLS
    ),
    "passes-other-type": Case(
        WIRING, PASSED, RECALL % "providers = { tls.a = random }", ALIASES % "tls.a"
    ),
    "counts-configured": Case(WIRING, CALL % "", RECALL % "count = 0", OWN % ""),
    "counts-proxy": Case(None, CALL % "", RECALL % "count = 0", 'provider "tls" {}'),
    "disables-configured": Case(
        None, CALL % "", RECALL % "lifecycle { enabled = false }", OWN % "", TOFU
    ),
    "key-missing": Case(WIRING, EACH + KEY % "", USE % "tls.each", engines=TOFU),
    "key-given": Case(None, EACH + KEY % "", USE % 'tls.each["a"]', engines=TOFU),
    "key-unexpected": Case(WIRING, EAST + KEY % "", USE % 'tls.east["a"]', engines=TOFU),
    "key-missing-in-call": Case(
        WIRING, EACH + CALL % "", RECALL % "providers = { tls = tls.each }", TLS + KEY % "", TOFU
    ),
    "key-given-in-call": Case(
        None, EACH + CALL % "", RECALL % 'providers = { tls = tls.each["a"] }', TLS + KEY % "", TOFU
    ),
    "for-each-added": Case(
        None,
        EAST + KEY % "provider = tls.east",
        'provider "tls" {;alias = "east";for_each = toset(["a"]);}',
        engines=TOFU,
    ),
    "dotted-name": Case("invalid-block", EAST, 'provider "tls.east" {}'),
    "underscored-name": Case("invalid-block", EAST, 'provider "my_tls" {}'),
    "upper-case-name": Case("invalid-block", EAST, 'provider "TLS" {}'),
    "dotted-requirement": Case(
        "invalid-argument",
        EAST,
        '{"terraform": {"required_providers": {"tls.east": {"source": "hashicorp/tls"}}}}',
        override_name="override.tf.json",
    ),
    "underscored-requirement": Case(
        "invalid-argument", EAST, NEEDS % 'my_tls = { source = "hashicorp/tls" }'
    ),
    "dashed-name": Case(
        None, NEEDS % 'my-tls = { source = "hashicorp/tls" }', 'provider "my-tls" {}'
    ),
    "pin-against-child": Case("version-conflict", TLS + CALL % "", PIN % "< 3.0", PIN % ">= 3.5"),
    "pin-with-a-v": Case("invalid-argument", TLS, PIN % "v4.0.0"),
    "pin-with-an-x": Case("invalid-argument", TLS, PIN % "4.x"),
    "pin-with-a-v-replaced": Case(None, PIN % "v4.0.0", PIN % ">= 3.0"),
    "provider-version-with-a-v": Case(
        "invalid-argument", 'provider "tls" {}', 'provider "tls" { version = "v4.0.0" }'
    ),
    "provider-version-with-a-v-replaced": Case(
        None, 'provider "tls" { version = "v4.0.0" }', 'provider "tls" { version = ">= 3.0" }'
    ),
    "pin-against-itself": Case("version-conflict", TLS, PIN % "> 4.0.0, < 4.0.1"),
    "pin-against-provider-block": Case(
        "version-conflict", 'provider "tls" { version = "~> 4.0" }', PIN % "~> 3"
    ),
    "pin-replaces-base": Case(None, PIN % "< 1.0" + CALL % "", PIN % ">= 3.0", PIN % ">= 3.5"),
    "no-command": Case(PROVISIONER, ECHO, DATA % (RUN % ("local-exec", 'working_dir = "."'))),
    "no-command-no-instance": Case(
        PROVISIONER, ECHO, DATA % ("count = 0;" + RUN % ("local-exec", ""))
    ),
    "null-command": Case(None, ECHO, DATA % (RUN % ("local-exec", "command = null"))),
    "escaped-command": Case(None, ECHO, DATA % (RUN % ("local-exec", '_ { command = "echo" }'))),
    "no-destination": Case(PROVISIONER, ECHO, DATA % (RUN % ("file", 'content = "a"'))),
    "no-content": Case(PROVISIONER, ECHO, DATA % (RUN % ("file", 'destination = "a"'))),
    "no-script": Case(PROVISIONER, ECHO, DATA % (RUN % ("remote-exec", ""))),
    "no-host": Case(PROVISIONER, ECHO, DATA % 'connection { user = "a" }'),
    "no-host-no-provisioner": Case(None, DATA % HOST, DATA % 'connection { user = "a" }'),
    "host-outside-only": Case(
        None, ECHO, DATA % (RUN % ("local-exec", 'command = "a";connection { user = "a" }'))
    ),
    "host-inside-only": Case(
        PROVISIONER,
        ECHO,
        DATA % ('connection { user = "a" };' + RUN % ("local-exec", 'command = "a";' + HOST)),
    ),
    "attribute": Case(ATTRIBUTE, NEVER, DATA % "input = var.v.z"),
    "attribute-as-key": Case(ATTRIBUTE, NEVER, DATA % 'input = var.v["z"]', engines=("terraform",)),
    "attribute-as-key-unchecked": Case(None, NEVER, DATA % 'input = var.v["z"]', engines=TOFU),
    "attribute-of-element": Case(ATTRIBUTE, NEVER, DATA % "input = var.v.l[0].z"),
    "attribute-of-counted": Case(ATTRIBUTE, NEVER, DATA % "input = var.v.l[count.index].z"),
    "attribute-in-splat": Case(ATTRIBUTE, NEVER, DATA % "input = var.v.l[*].z"),
    "attribute-by-local": Case(
        ATTRIBUTE, NEVER + "locals { v = var.v }", DATA % "input = local.v.z"
    ),
    "attribute-in-try": Case(None, NEVER, DATA % "input = try(var.v.z, 1)"),
    "attribute-in-branch": Case(None, NEVER, DATA % "input = var.v == null ? 1 : var.v.z"),
    "attribute-after-and": Case(None, NEVER, DATA % "input = var.v != null && var.v.z"),
    "attribute-in-loop": Case(None, NEVER, DATA % "input = [for e in var.v.l : e.z]"),
    "attribute-of-map": Case(
        None, TYPED % "map(string)" + DATA % "count = 0", DATA % "input = var.v.z"
    ),
    "attribute-of-string": Case(ATTRIBUTE, NEVER, DATA % "input = var.v.a.z"),
    "attribute-of-list": Case(ATTRIBUTE, NEVER, DATA % "input = var.v.l.b"),
    "attribute-lost": Case(
        ATTRIBUTE, OBJECT + DATA % "count = 0;input = var.v.a", TYPED % "object({ b = string })"
    ),
    "attribute-in-block": Case(ATTRIBUTE, PARTS, PART % "part { content = var.v.z }"),
    "attribute-in-unknown-dynamic": Case(None, PARTS, PART % (DYNAMIC % ("var.v.l", "var.v.z"))),
    "attribute-in-known-dynamic": Case(ATTRIBUTE, PARTS, PART % (DYNAMIC % ("[1]", "var.v.z"))),
    "attribute-in-empty-dynamic": Case(
        None, PARTS, PART % ('part { content = "a" };' + DYNAMIC % ("[]", "var.v.z"))
    ),
    "attribute-of-iterator": Case(None, PARTS, PART % (DYNAMIC % ("var.v.l", "part.value.z"))),
    "attribute-of-known-iterator": Case(
        ATTRIBUTE, PARTS, PART % (DYNAMIC % ("[var.v]", "part.value.z"))
    ),
    "attribute-in-input": Case(
        ATTRIBUTE, OBJECT + CALL % "count = 0;i = 1", RECALL % "i = var.v.z", 'variable "i" {}'
    ),
    "attribute-in-provisioner": Case(
        ATTRIBUTE, NEVER, DATA % (RUN % ("local-exec", "command = var.v.z"))
    ),
    "attribute-in-unused-provider": Case(
        None, OBJECT, 'provider "tls" {;proxy { url = var.v.z };}'
    ),
    "attribute-in-provider": Case(
        ATTRIBUTE, OBJECT + KEY % "", 'provider "tls" {;proxy { url = var.v.z };}'
    ),
    "attribute-in-switched-dynamic": Case(
        None, PARTS, PART % (DYNAMIC % ("var.v == null ? [] : [1]", "var.v.z"))
    ),
    "attribute-in-dynamic-of-one-length": Case(
        None, PARTS, PART % (DYNAMIC % ("var.v == null ? [2] : [1]", "var.v.z"))
    ),
    "attribute-in-condition": Case(
        ATTRIBUTE,
        OBJECT
        + DATA
        % "count = 0;lifecycle {;precondition {;condition = var.v.a != 1;error_message = 1;};}",
        TYPED % "object({ b = string })",
    ),
    "attribute-in-output": Case(
        "failing-expression",
        OBJECT + CALL % "count = 0" + 'output "o" { value = 1 }',
        'output "o" { value = var.v.z }',
        DATA % "",
    ),
    "attribute-of-each": Case(
        None,
        OBJECT + DATA % "for_each = var.v == null ? {} : { a = var.v }",
        DATA % "input = each.value.z",
    ),
    "no-host-anywhere": Case(
        PROVISIONER,
        DATA % "",
        DATA % (RUN % ("local-exec", 'command = "a";connection { user = "a" }')),
    ),
    "no-connection": Case(None, DATA % "", DATA % (RUN % ("remote-exec", 'inline = ["a"]'))),
    "version-counted": Case(
        WIRING, CALL % "", RECALL % "count = 0", TLS + 'provider "tls" { version = ">= 1" }'
    ),
    "passes-other-type-as-default": Case(
        WIRING, CALL % "", RECALL % "providers = { tls = random }", KEY % ""
    ),
    "passes-other-namespace": Case(
        WIRING,
        CALL % "",
        RECALL % "providers = { tls = tls }",
        NEEDS % 'tls = { source = "hashicorp/random" }',
    ),
    "passes-to-other-local-name": Case(
        None,
        TLS + CALL % "",
        RECALL % "providers = { ssl = tls }",
        NEEDS % 'ssl = { source = "hashicorp/tls" }',
    ),
    "passes-quoted": Case(
        None, PASSED, RECALL % 'providers = { "tls.a" = "tls.east" }', ALIASES % "tls.a"
    ),
    "passes-to-unnamed": Case(
        WIRING,
        NEEDS % 'ssl = { source = "hashicorp/tls" }' + CALL % "",
        RECALL % "providers = { ssl = ssl }",
        DATA % "",
    ),
    "child-adds-provider": Case(
        WIRING,
        EAST + CALL % "providers = { tls = tls.east }",
        OWN % "",
        TLS,
        override_name="c/override.tf",
    ),
    "child-adds-provider-under-count": Case(
        WIRING, CALL % "count = 1", OWN % "", TLS, override_name="c/override.tf"
    ),
    "child-merges-provider": Case(
        None,
        EAST + CALL % "providers = { tls = tls.east }",
        OWN % "",
        TLS + 'provider "tls" {}',
        override_name="c/override.tf",
    ),
    "child-requires-alias": Case(
        WIRING, CALL % "", ALIASES % "tls.a", TLS, override_name="c/override.tf"
    ),
    "child-uses-callers-alias": Case(
        WIRING, EAST + CALL % "", USE % "tls.east", KEY % "", override_name="c/override.tf"
    ),
    "child-uses-passed-alias": Case(
        None, PASSED, USE % "tls.a", TLS + KEY % "", override_name="c/override.tf"
    ),
    "child-pins-against-root": Case(
        "version-conflict",
        PIN % ">= 3.5" + CALL % "",
        PIN % "< 3.0",
        TLS,
        override_name="c/override.tf",
    ),
    "child-loses-attribute": Case(
        ATTRIBUTE,
        CALL % "count = 0",
        TYPED % "object({ b = string })",
        OBJECT + "locals { a = var.v.a }",
        override_name="c/override.tf",
    ),
    "key-on-terraform": Case(
        WIRING, EAST + KEY % "", USE % 'tls.east["a"]', engines=("terraform",)
    ),
    "alias-in-json": Case(
        WIRING,
        EAST + KEY % "",
        '{"resource": {"tls_private_key": {"k": {"provider": "tls.west"}}}}',
        override_name="override.tf.json",
    ),
    "key-in-json": Case(
        None,
        EACH + KEY % "",
        '{"resource": {"tls_private_key": {"k": {"provider": "tls.each[\\"a\\"]"}}}}',
        engines=TOFU,
        override_name="override.tf.json",
    ),
    "passes-in-json": Case(
        None,
        PASSED,
        '{"module": {"c": {"providers": {"tls.a": "tls.east"}}}}',
        ALIASES % "tls.a",
        override_name="override.tf.json",
    ),
    "no-command-in-json": Case(
        PROVISIONER,
        ECHO,
        '{"resource": {"terraform_data": {"x": {"provisioner": [{"local-exec": {}}]}}}}',
        override_name="override.tf.json",
    ),
    "attribute-in-json": Case(
        ATTRIBUTE,
        NEVER,
        '{"resource": {"terraform_data": {"x": {"input": "${var.v.z}"}}}}',
        override_name="override.tf.json",
    ),
    "attribute-in-validation": Case(
        "failing-expression",
        'variable "v" {;type = object({ a = string });'
        'validation {;condition = var.v.a != "";error_message = "No.";};}',
        'variable "v" { type = object({ b = string }) }',
    ),
    "passes-unnamed-default": Case(WIRING, CALL % "", PASS_DEFAULT, TLS),
    "passes-unnamed-default-in-use": Case(
        WIRING, KEY % "" + CALL % "", PASS_DEFAULT, TLS + KEY % ""
    ),
    "passes-default-beside-alias": Case(WIRING, EAST + CALL % "", PASS_DEFAULT, TLS),
    "passes-required-default": Case(None, TLS + CALL % "", PASS_DEFAULT, TLS),
    "passes-declared-default": Case(None, 'provider "tls" {};' + CALL % "", PASS_DEFAULT, TLS),
    "passes-added-default": Case(None, CALL % "", 'provider "tls" {};' + PASS_DEFAULT, TLS),
}
