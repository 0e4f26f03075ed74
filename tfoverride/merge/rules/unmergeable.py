"""What an override file may not hold, and what an engine reads there and then drops."""

from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, Label, Severity, error
from tfoverride.engines import OPENTOFU, TERRAFORM, Engine
from tfoverride.merge.model import Decision
from tfoverride.merge.step import Rule, Step, rule
from tfoverride.syntax.body import Block
from tfoverride.syntax.tree import TupleExpr

# The engines' words, by the type of the block.
_REFUSED = {
    "moved": "Cannot override 'moved' blocks",
    "import": "Cannot override 'import' blocks",
    "removed": "Cannot override 'Removed' blocks",
    "check": "Can't override check blocks",
    "language": "Language selections in override file",
}


FORBIDDEN_BLOCK = Rule(
    "forbidden-block",
    """`moved`, `import` and `check` blocks are errors in an override file.

    So is OpenTofu's `language` block.

    main.tf:
        resource "aws_vpc" "main" {}
    override.tf:
        moved {
          from = aws_vpc.old
          to   = aws_vpc.main
        }
    """,
)
REMOVED_BLOCK = Rule(
    "removed-block",
    """Terraform drops a `removed` block in an override file, and OpenTofu refuses it.

    main.tf:
        resource "aws_vpc" "main" {}
    override.tf:
        removed { from = aws_vpc.main }
    """,
)


def unmergeable_block(block: Block, engine: Engine) -> Diagnostic | None:
    """The verdict on a top-level block of an override file, if its type never takes a base."""
    code = f"{block.type}-block" if block.type in ("removed", "ephemeral") else "forbidden-block"
    help = "move the block to an ordinary file"
    if engine is TERRAFORM and block.type in ("removed", "ephemeral"):
        message = f"this `{block.type}` block has no effect: Terraform skips it in an override file"
        at = Label(block.header, "accepted, then dropped")
        return Diagnostic(code, Severity.WARNING, message, at, help=help)
    if block.type in _REFUSED:
        return error(code, _REFUSED[block.type], block.header, help=help)
    return None


@rule("forbidden-condition", "variable.validation", "*.precondition", "*.postcondition")
def forbidden_condition(step: Step) -> Iterator[Decision]:
    """`validation`, `precondition` and `postcondition` are errors in an override.

    Those of the base stay in force, and judge the overridden values.

    main.tf:
        variable "size" { default = 1 }
    override.tf:
        variable "size" {
          validation {
            condition     = var.size > 0
            error_message = "Too small."
          }
        }
    """
    if step.entry.is_empty_json:
        return
    help = f"move it to the base block at {step.block.first_block.header.place}"
    for each in step.each_item():
        if each.entry.blocks:
            yield each.reject(f"Can't override {step.name} blocks", help)
        else:
            yield each.ignore("it holds no block")


@rule("ephemeral-block", "ephemeral.*", engines=[TERRAFORM])
def ephemeral_block(step: Step) -> Iterator[Decision]:
    """Terraform drops an `ephemeral` block in an override file. OpenTofu merges it.

    main.tf:
        ephemeral "random_password" "db" { length = 8 }
    override.tf:
        ephemeral "random_password" "db" { length = 20 }
    """
    yield step.ignore("Terraform skips `ephemeral` blocks in an override file")


@rule("depends-on", "*.depends_on")
def depends_on(step: Step) -> Iterator[Decision]:
    """`depends_on` cannot be overridden: a list with items is an error, and `[]` is dropped.

    main.tf:
        resource "aws_vpc" "main" {}
        resource "aws_eip" "nat" { depends_on = [aws_vpc.main] }
    override.tf:
        resource "aws_eip" "nat" { depends_on = [] }
    """
    expr = step.entry.argument.expr if step.entry.argument else None
    if isinstance(expr, TupleExpr) and expr.items:
        message = "Unsupported override: `depends_on` may not be overridden"
        yield step.reject(message, step.edit_the_base, expr.items[0].span)
    else:
        yield step.ignore("an empty list counts as not set")


@rule("replace-triggered-by", "resource.lifecycle.replace_triggered_by")
def replace_triggered_by(step: Step) -> Iterator[Decision]:
    """`replace_triggered_by` is always dropped in an override.

    main.tf:
        resource "aws_vpc" "main" {}
        resource "aws_eip" "nat" {}
    override.tf:
        resource "aws_eip" "nat" {
          lifecycle { replace_triggered_by = [aws_vpc.main] }
        }
    """
    yield _never_merged(step)


@rule("lifecycle-enabled", "*.lifecycle.enabled", engines=[OPENTOFU])
def lifecycle_enabled(step: Step) -> Iterator[Decision]:
    """OpenTofu drops `enabled` in an override. Terraform has no such argument.

    To switch a block off, override it with `count = 0`, which wins over `enabled`.

    main.tofu:
        resource "aws_eip" "nat" {}
    override.tofu:
        resource "aws_eip" "nat" {
          lifecycle { enabled = false }
        }
    """
    yield _never_merged(step)


@rule("lifecycle-destroy", "resource.lifecycle.destroy", engines=[TERRAFORM])
def destroy_dropped(step: Step) -> Iterator[Decision]:
    """Terraform drops `destroy` in an override. OpenTofu replaces it.

    The argument is new in Terraform 1.16 and OpenTofu 1.12. This was read in their source, and
    not run.

    main.tf:
        resource "aws_s3_bucket" "logs" {}
    override.tf:
        resource "aws_s3_bucket" "logs" {
          lifecycle { destroy = false }
        }
    """
    yield _never_merged(step)


@rule("lifecycle-destroy", "resource.lifecycle.destroy", engines=[OPENTOFU])
def destroy_replaced(step: Step) -> Iterator[Decision]:
    yield step.apply()


@rule("provider-for-each", "provider.for_each", engines=[OPENTOFU])
def provider_for_each(step: Step) -> Iterator[Decision]:
    """OpenTofu drops a provider's `for_each` in an override. Terraform has no such argument.

    main.tofu:
        provider "aws" {
          alias    = "by_region"
          for_each = toset(["eu-west-1", "us-east-1"])
        }
    override.tofu:
        provider "aws" {
          alias    = "by_region"
          for_each = toset(["eu-west-1"])
        }
    """
    yield _never_merged(step)


@rule("provider-meta", "terraform.provider_meta")
def provider_meta(step: Step) -> Iterator[Decision]:
    """`provider_meta` is always dropped in an override.

    override.tf:
        terraform {
          provider_meta "aws" { team = "core" }
        }
    """
    yield _never_merged(step)


@rule("deprecated", "*.deprecated", "module.ignore_nested_deprecations", engines=[TERRAFORM])
def deprecated_dropped(step: Step) -> Iterator[Decision]:
    """Terraform drops `deprecated` in an override. OpenTofu replaces it.

    Terraform also drops a module's `ignore_nested_deprecations`.

    main.tf:
        variable "size" { default = 1 }
    override.tf:
        variable "size" { deprecated = "Use capacity." }
    """
    yield _never_merged(step)


@rule("deprecated", "*.deprecated", engines=[OPENTOFU])
def deprecated_replaced(step: Step) -> Iterator[Decision]:
    if step.text == "":
        yield step.reject("Invalid `deprecated` value: it is empty", "give a reason, or remove it")
    else:
        yield step.apply()


def _never_merged(step: Step) -> Decision:
    return step.ignore(f"{step.engine.title} ignores it in an override")
