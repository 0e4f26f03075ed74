"""Errors that appear only once the merged module is evaluated."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.failures import Failure, FailureKind
from tfoverride.wording import listing


def _failures(analysis: Analysis, kind: FailureKind) -> Iterator[Finding]:
    for failure in analysis.impact.failures:
        if failure.kind is kind:
            yield Finding(failure.message, Label(failure.span), failure.related, failure.help)


@check(FailureKind.REFERENCE.value, Severity.ERROR, needs_values=True)
def invalid_reference(analysis: Analysis) -> Iterator[Finding]:
    """The merged module refers to something that does not exist there.

    That may be an undeclared name, `each` or `count` without its meta-argument, or a resource
    that needs an instance key now that an override has given it `count`.

    main.tf:
        resource "terraform_data" "node" {
          for_each = toset(["a", "b"])
          input    = each.key
        }
    override.tf:
        resource "terraform_data" "node" { count = 0 }
    """
    return _failures(analysis, FailureKind.REFERENCE)


@check(FailureKind.CYCLE.value, Severity.ERROR, needs_values=True)
def reference_cycle(analysis: Analysis) -> Iterator[Finding]:
    """A block depends on itself, directly or through others.

    An override replaces the base's expression, so it cannot build on the base's value.

    main.tf:
        locals { tags = { Team = "core" } }
    override.tf:
        locals { tags = merge(local.tags, { Stage = "test" }) }
    """
    return _failures(analysis, FailureKind.CYCLE)


@check(FailureKind.MODULE.value, Severity.ERROR, needs_values=True)
def missing_module(analysis: Analysis) -> Iterator[Finding]:
    """A module's local `source` names a directory that does not exist.

    main.tf:
        module "app" { source = "example/app/aws" }
    override.tf:
        module "app" { source = "./my-checkout" }
    """
    return _failures(analysis, FailureKind.MODULE)


@check(FailureKind.REPETITION.value, Severity.ERROR, needs_values=True)
def invalid_repetition(analysis: Analysis) -> Iterator[Finding]:
    """`count`, `for_each` or `enabled` has a value that the engine cannot expand.

    `count` takes a whole number. `for_each` takes a map or a set of strings that is not
    sensitive. `null` is an error for both, and does not remove them.

    main.tf:
        resource "terraform_data" "node" { count = 2 }
    override.tf:
        resource "terraform_data" "node" { count = null }
    """
    return _failures(analysis, FailureKind.REPETITION)


@check(FailureKind.EXPRESSION.value, Severity.ERROR, needs_values=True)
def failing_expression(analysis: Analysis) -> Iterator[Finding]:
    """An expression that an override writes or feeds cannot be evaluated.

    In the hooks and with `--since`, that includes one that reads a file that the change deletes.

    main.tf:
        variable "zones" { default = ["a", "b"] }
        output "second" { value = var.zones[1] }
    override.tf:
        variable "zones" { default = ["a"] }
    """
    yield from _failures(analysis, FailureKind.EXPRESSION)
    # A preview of the change has met some of these failures already.
    reported = {failure.span for failure in analysis.impact.failures}
    for missing in analysis.impact.missing_inputs:
        failure = missing.failure
        if failure.span not in reported and _reads_deleted_file(analysis, failure):
            help = "this change deletes the file; restore it, or stop reading it"
            yield Finding(failure.message, Label(failure.span), failure.related, help)


def _reads_deleted_file(analysis: Analysis, failure: Failure) -> bool:
    """Such a file was committed, so it is not one that a script writes before each run."""
    if not failure.lacks_file:
        return False
    workspace = analysis.configuration.workspace
    paths = {workspace.location(failure.missing_file), workspace.real_path(failure.missing_file)}
    return not paths.isdisjoint(analysis.configuration.options.changed_files)


@check(FailureKind.VARIABLE.value, Severity.ERROR, needs_values=True)
def invalid_variable_value(analysis: Analysis) -> Iterator[Finding]:
    """A default or an input does not fit the variable's type, or fails its validation.

    The base's validations stay in force, whatever an override does to the variable.

    main.tf:
        variable "size" {
          default = 3
          validation {
            condition     = var.size > 1
            error_message = "Use at least two nodes."
          }
        }
    override.tf:
        variable "size" { default = 1 }
    """
    return _failures(analysis, FailureKind.VARIABLE)


@check(FailureKind.CONDITION.value, Severity.ERROR, needs_values=True)
def failed_condition(analysis: Analysis) -> Iterator[Finding]:
    """A precondition or a postcondition is false with the overridden values.

    main.tf:
        locals { port = 443 }
        output "port" {
          value = local.port
          precondition {
            condition     = local.port != 80
            error_message = "Serve over TLS."
          }
        }
    override.tf:
        locals { port = 80 }
    """
    return _failures(analysis, FailureKind.CONDITION)


@check(FailureKind.EXPOSED.value, Severity.ERROR, needs_values=True)
def exposed_value(analysis: Analysis) -> Iterator[Finding]:
    """A sensitive value reaches a plain root output, or an ephemeral one reaches the state.

    main.tf:
        variable "token" { default = "placeholder" }
        output "header" { value = "Bearer ${var.token}" }
    override.tf:
        variable "token" { sensitive = true }
    """
    return _failures(analysis, FailureKind.EXPOSED)


@check("variable-file", Severity.ERROR, needs_values=True)
def variable_file(analysis: Analysis) -> Iterator[Finding]:
    """A `.tfvars` file that the engine would load cannot be read or parsed.

    main.tf:
        variable "size" { default = 3 }
    override.tf:
        variable "size" { default = 1 }
    terraform.tfvars:
        size =
    """
    for problem in analysis.configuration.inputs.errors:
        yield Finding(problem.message, problem.at, problem.also, problem.help)


@check("missing-inputs", Severity.NOTE, needs_values=True)
def missing_inputs(analysis: Analysis) -> Iterator[Finding]:
    """An expression fails with or without the overrides, on inputs that nothing here sets.

    The module is probably run with a variable file or in another workspace, or is called by another
    module. It may also read a file that a script writes first. Pass `--var-file` or set
    `TF_WORKSPACE` as you do for the engine. Until then, all that depends on the expression is
    unknown.

    main.tf:
        variable "subnets" { default = [] }
        locals { name = "app" }
        output "first" { value = "${local.name}-${var.subnets[0]}" }
    override.tf:
        locals { name = "web" }
    """
    for failure, variables, needs_workspace in analysis.impact.missing_inputs:
        if _reads_deleted_file(analysis, failure):
            continue
        steps = []
        if needs_workspace:
            steps.append("choose the workspace with `TF_WORKSPACE`")
        if variables:
            steps.append(f"pass `--var-file`, since nothing here sets {listing(variables, 3)}")
        if failure.lacks_file:
            steps.append("create the file as is done before a real run")
        yield Finding(
            f"this fails without the overrides too: {failure.message}",
            Label(failure.span),
            failure.related,
            ", or ".join(steps),
        )


@check(FailureKind.LIMIT.value, Severity.NOTE, needs_values=True, is_always_shown=True)
def evaluation_limit(analysis: Analysis) -> Iterator[Finding]:
    """Evaluation stopped at one of tfoverride's limits, so some values are unknown.

    The module may well be valid. The source diff is complete, but effects may be missing.
    `check` shows this note even without `--notes`, since part of the module was not checked.

    main.tf:
        resource "terraform_data" "node" { count = 1 }
    override.tf:
        resource "terraform_data" "node" { count = 1e9 }
    """
    for failure in analysis.impact.gave_up:
        help = "effects and problems past this point may be missing; `--no-values` skips evaluation"
        yield Finding(failure.message, Label(failure.span, "stopped here"), help=help)
