"""What the comparison of the two sides has found: failures, unknown instances and new orders."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.failures import Failure, FailureKind
from tfoverride.evaluate.instances import EvaluatedBlock, EvaluatedSetting, upstream
from tfoverride.values.types import TypeKind
from tfoverride.values.value import Value
from tfoverride.wording import listing

_MOST_BLOCKS = 12
_ITERATE = "iterate over a list, since `dynamic` takes one and keeps its order"
# The cause and the fix, by what `for_each` walks.
_EXPLANATIONS = {
    TypeKind.SET: ("`for_each` is a set, which has its own order", _ITERATE),
    TypeKind.MAP: (
        'a map is walked in the order of its keys as text, where "10" sorts before "2"',
        f'{_ITERATE}, or give keys that sort, as with `format("%04d", i)`',
    ),
    TypeKind.LIST: (
        "they follow the order in which they are now listed",
        "restore the order, or accept the new one with `# tfoverride:ignore block-order`",
    ),
}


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


@check(FailureKind.LIMIT.value, Severity.NOTE, needs_values=True)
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


@check("unknown-instances", Severity.WARNING, needs_values=True)
def unknown_instances(analysis: Analysis) -> Iterator[Finding]:
    """An override makes `count` or the keys of `for_each` depend on what only an apply can tell.

    A plan fails until that other resource exists, and again whenever it is replaced.

    main.tf:
        resource "aws_subnet" "private" { count = 2 }
        resource "aws_route_table_association" "private" { for_each = toset(["s-1", "s-2"]) }
    override.tf:
        resource "aws_route_table_association" "private" {
          for_each = toset(aws_subnet.private[*].id)
        }
    """
    awaited: dict[str, EvaluatedBlock | None] = {}
    for before, after, at in analysis.impact.key_changes:
        if after.instances is not None or after.expansion.failure or after.repetition is None:
            continue
        resource = _awaited_resource(after.expansion, awaited)
        was_awaited = before.instances is None and _awaited_resource(before.expansion, awaited)
        if resource is None or was_awaited:
            continue
        argument = after.repetition.argument
        help = "derive it from values that the configuration sets"
        if after.repetition.slot == meta_arguments.FOR_EACH:
            help = "use a map with fixed keys, and keep what is unknown in its values"
        also = () if argument.header == at else (Label(argument.header, "a first plan fails here"),)
        yield Finding(
            f"the `{argument.name}` of `{after.name}` is now known only after apply, so a plan "
            f"fails until `{resource.name}` exists",
            Label(at),
            also,
            help,
        )


def _awaited_resource(
    start: EvaluatedSetting, answers: dict[str, EvaluatedBlock | None]
) -> EvaluatedBlock | None:
    """The resource whose computed attribute makes a value unknown, if that is why it is."""
    # An unknown carries the reason of its source, which tells that source from all else it read.
    reason = start.value.reason
    if reason not in answers:
        answers[reason] = _resource_with_reason(start, reason)
    return answers[reason]


def _resource_with_reason(start: EvaluatedSetting, reason: str) -> EvaluatedBlock | None:
    for setting in upstream(start):
        is_computed = setting.slot == meta_arguments.COMPUTED and setting.block.type == "resource"
        if is_computed and setting.value.reason == reason:
            return setting.block
    return None


@check("block-order", Severity.WARNING, needs_values=True)
def block_order(analysis: Analysis) -> Iterator[Finding]:
    """An override changes the order of the blocks that a `dynamic` block generates.

    A list keeps its order. A map is walked by key, where "10" sorts before "2", and a set has an
    order of its own. That matters wherever the provider keeps the blocks as a list, as for rules
    that are tried in turn. Block types that it keeps as a set are left out, where the built-in
    provider index or `--schema` shows that.

    Where the provider is known to keep a list, this is also reported if you add a key at the end of
    a map and its block does not come last, as with `"10"` after `"9"`.

    main.tf:
        locals { steps = ["users", "mount", "app"] }
        data "cloudinit_config" "boot" {
          dynamic "part" {
            for_each = local.steps
            content { content = part.value }
          }
        }
    override.tf:
        locals { steps = toset(["users", "mount", "app"]) }
    """
    for reordering in analysis.impact.reorderings:
        before = _in_order(analysis, reordering.before)
        after = _in_order(analysis, reordering.after)
        cause, fix = _EXPLANATIONS[reordering.walks]
        yield Finding(
            f"the `{reordering.name}` blocks of `{reordering.block}` come out as {after} "
            f"(before: {before}): {cause}",
            Label(reordering.at, "changes the order"),
            reordering.also,
            fix,
        )


def _in_order(analysis: Analysis, labels: list[Value]) -> str:
    if not labels:
        return "none"
    return listing(map(analysis.redactor.inline, labels), _MOST_BLOCKS)
