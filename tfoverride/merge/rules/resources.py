"""The meta-arguments of resources, actions and module calls."""

from collections.abc import Iterator

from tfoverride.diagnostics import Label
from tfoverride.engines import OPENTOFU, TERRAFORM
from tfoverride.merge.ledger import Ledger
from tfoverride.merge.model import Decision, Outcome, Target
from tfoverride.merge.slots import Entry, meta_slot
from tfoverride.merge.step import Step, rule
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.syntax.body import Argument
from tfoverride.syntax.walk import traversal

_COUNT = meta_slot("count")
_FOR_EACH = meta_slot("for_each")
_ENABLED = meta_slot("lifecycle", "enabled")
# Of these, a module obeys the first that it holds. In a resource, `enabled` beats `for_each`.
_REPETITION = (_COUNT, _FOR_EACH, _ENABLED)


@rule("count-and-for-each", "*.for_each")
def count_and_for_each(step: Step) -> Iterator[Decision]:
    """A merged block may hold both `count` and `for_each`, and then `count` wins.

    It does not matter which file set which. Any `each.key` or `each.value` becomes an error.

    main.tf:
        resource "aws_eip" "nat" { count = 2 }
    override.tf:
        resource "aws_eip" "nat" { for_each = toset(["a"]) }
    """
    if count := step.ledger.entry(_COUNT):
        help = f"an override cannot remove `count`; change it at {count.at.place}"
        yield step.ignore("the block has `count`, which wins", help, Label(count.at, "this wins"))


@rule("lifecycle-enabled", *(f"{type}.for_each" for type in RESOURCE_TYPES), engines=[OPENTOFU])
def enabled_and_for_each(step: Step) -> Iterator[Decision]:
    if enabled := step.ledger.entry(_ENABLED):
        help = f"an override cannot remove `enabled`; change it at {enabled.at.place}"
        blame = Label(enabled.at, "this wins")
        yield step.ignore("the block has `enabled`, which wins", help, blame)


def lost_to_enabled(target: Target) -> Argument | None:
    """A `for_each` that makes no instances, though references to the block still expect keys."""
    if not target.layers or target.entry(_ENABLED) is None:
        return None
    cascade = target.cascades.get(_FOR_EACH)
    return cascade.decisions[-1].entry.argument if cascade else None


def displace_weaker_repetition(ledger: Ledger) -> None:
    """Of `count`, `for_each` and `enabled`, only the strongest stays in effect."""
    present = [(slot, entry) for slot in _REPETITION if (entry := ledger.entry(slot))]
    if len(present) < 2:
        return
    winner, winning = present[0]
    reason = f"`{winner.name}` at {winning.at.place} wins over it"
    for slot, entry in present[1:]:
        name = "count-and-for-each" if slot == _FOR_EACH else "lifecycle-enabled"
        ledger.record(slot, Decision(entry, Outcome.DISPLACED, name, reason))


@rule("repetition", "*.count", "*.for_each")
def repetition(step: Step) -> Iterator[Decision]:
    """`count` and `for_each` are replaced or added. `count = null` is an error, not a removal.

    main.tf:
        resource "aws_eip" "nat" { count = 3 }
    override.tf:
        resource "aws_eip" "nat" { count = 1 }
    """
    yield step.apply()


@rule("resource-provider", "*.provider")
def resource_provider(step: Step) -> Iterator[Decision]:
    """`provider` is replaced.

    main.tf:
        provider "aws" { alias = "east" }
        provider "aws" { alias = "west" }
        resource "aws_eip" "nat" { provider = aws.east }
    override.tf:
        resource "aws_eip" "nat" { provider = aws.west }
    """
    yield step.apply()


@rule("lifecycle-by-argument", "*.create_before_destroy", "*.prevent_destroy")
def lifecycle_by_argument(step: Step) -> Iterator[Decision]:
    """Unlike other nested blocks, `lifecycle` merges argument by argument.

    `create_before_destroy` and `prevent_destroy` are replaced, by `false` too.

    main.tf:
        resource "aws_vpc" "main" {
          lifecycle { prevent_destroy = true }
        }
    override.tf:
        resource "aws_vpc" "main" {
          lifecycle { create_before_destroy = true }
        }
    """
    yield step.apply()


def ignores_all(entry: Entry | None) -> bool:
    if entry is None or entry.argument is None:
        return False
    return traversal(entry.argument.expr) == ("all",)


@rule("ignore-changes-all", "resource.lifecycle.ignore_changes")
def ignore_changes_all(step: Step) -> Iterator[Decision]:
    """Once any file sets `ignore_changes = all`, no list can narrow it.

    main.tf:
        resource "aws_vpc" "main" {
          lifecycle { ignore_changes = all }
        }
    override.tf:
        resource "aws_vpc" "main" {
          lifecycle { ignore_changes = [tags] }
        }
    """
    if ignores_all(step.entry):
        yield step.apply()
    elif ignores_all(step.current):
        yield step.ignore("a list does not undo `all`")


@rule("ignore-changes", "resource.lifecycle.ignore_changes")
def ignore_changes(step: Step) -> Iterator[Decision]:
    """A list replaces the base's `ignore_changes` whole, but `[]` is dropped.

    To stop ignoring everything in the list, edit the block that holds it.

    main.tf:
        resource "aws_vpc" "main" {
          lifecycle { ignore_changes = [tags] }
        }
    override.tf:
        resource "aws_vpc" "main" {
          lifecycle { ignore_changes = [] }
        }
    """
    if step.is_empty:
        yield step.ignore("an empty list does not clear it")
    else:
        yield step.apply()


@rule("provisioner-replace", "resource.provisioner")
def provisioner_replace(step: Step) -> Iterator[Decision]:
    """Any provisioner replaces all of the base's, of every type, destroy-time ones included.

    main.tf:
        resource "terraform_data" "job" {
          provisioner "local-exec" { command = "./setup" }
          provisioner "local-exec" { command = "./register" }
        }
    override.tf:
        resource "terraform_data" "job" {
          provisioner "local-exec" { command = "./debug" }
        }
    """
    yield step.apply()


@rule("connection-replace", "resource.connection")
def connection_replace(step: Step) -> Iterator[Decision]:
    """`connection` is replaced whole. Overriding it leaves the provisioners, and the reverse.

    main.tf:
        resource "terraform_data" "job" {
          connection {
            host = "a.example.com"
            user = "deploy"
          }
        }
    override.tf:
        resource "terraform_data" "job" {
          connection { host = "b.example.com" }
        }
    """
    yield step.apply()


@rule("action", "action.config.?", "resource.lifecycle.action_trigger", engines=[TERRAFORM])
def action(step: Step) -> Iterator[Decision]:
    """An action's `config` merges by argument. `action_trigger` blocks replace all the base's.

    Only Terraform has actions.

    main.tf:
        action "local_command" "say" {
          config {
            command   = "echo"
            arguments = ["hello"]
          }
        }
    override.tf:
        action "local_command" "say" {
          config { arguments = ["goodbye"] }
        }
    """
    yield step.apply()


@rule("module-call", "module.source", "module.?")
def module_call(step: Step) -> Iterator[Decision]:
    """A module call's `source` is replaced, and its inputs merge by name.

    main.tf:
        module "queue" {
          source         = "example/queue/aws"
          retention_days = 7
        }
    override.tf:
        module "queue" { retention_days = 30 }
    """
    yield step.apply()


@rule("module-version", "module.version")
def module_version(step: Step) -> Iterator[Decision]:
    """An override of a module's `source` keeps the base's `version`.

    Only a registry source can have a version. So when you swap in a path or a git address, also set
    `version = null`.

    main.tf:
        module "queue" {
          source  = "example/queue/aws"
          version = "1.0.0"
        }
    override.tf:
        module "queue" { source = "git::https://example.com/queue.git" }
    """
    yield step.apply()


@rule("module-providers", "module.providers")
def module_providers(step: Step) -> Iterator[Decision]:
    """A `providers` map replaces the base's whole, but `{}` is dropped.

    main.tf:
        provider "aws" { alias = "west" }
        module "queue" {
          source    = "example/queue/aws"
          providers = { aws = aws.west }
        }
    override.tf:
        module "queue" { providers = {} }
    """
    if step.is_empty:
        yield step.ignore("an empty map counts as not set")
    else:
        yield step.apply()
