"""Keys that a map loses, because the engines replace it whole."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.checks.ignore_comments import accepts_all_losses, unaccepted_losses
from tfoverride.checks.losses import ReplacedSetting, lost_key_names, replaced_settings
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.meta_arguments import FOR_EACH
from tfoverride.facts.providers import REQUIRED_PROVIDERS
from tfoverride.syntax.walk import is_empty
from tfoverride.values.printing import MASKED
from tfoverride.wording import count, listing

_CODE = "lost-keys"


@check(_CODE, Severity.WARNING)
def lost_keys(analysis: Analysis) -> Iterator[Finding]:
    """A map is replaced whole, so the keys that the override leaves out are gone.

    That includes a map in a nested block, such as a provider's `default_tags`, and a key that only
    some instances lose. An explicit `{}` or `null` gives no warning, nor does a new `for_each`. If
    the map is secret, the warning counts the keys and does not name them.

    main.tf:
        resource "aws_vpc" "main" { tags = { Name = "core", Owner = "platform" } }
    override.tf:
        resource "aws_vpc" "main" { tags = { Name = "staging" } }
    """
    for setting in replaced_settings(analysis):
        if _is_exempt(setting):
            continue
        names, masked = lost_key_names(analysis, setting)
        if names or masked:
            yield _finding(setting, names, masked)


def _is_exempt(setting: ReplacedSetting) -> bool:
    if setting.slot.path[0] == REQUIRED_PROVIDERS or setting.slot == FOR_EACH:
        return True
    argument = setting.new.argument
    return argument is not None and is_empty(argument.expr)


def _finding(setting: ReplacedSetting, names: list[str], masked: set[str]) -> Finding:
    module = setting.merge.module
    at = setting.new.at
    lost = unaccepted_losses(module, _CODE, at, [*names, *sorted(masked)])
    shown = [name for name in lost if name not in masked]
    if unnamed := len(lost) - len(shown):
        # An accepted finding is never shown, and its comment is matched by the real names.
        if not accepts_all_losses(module, _CODE, at, lost):
            lost = (*shown, *[MASKED] * unnamed)
        shown.append(count(unnamed, "masked key"))
    subject = setting.new.items[0].name
    if setting.target.address.type in ("variable", "output"):
        subject = str(setting.target.address)
    return Finding(
        f"`{subject}` loses {listing(shown)}",
        Label(at, "maps are replaced whole"),
        (Label(setting.old.at, "the base's map"),),
        "repeat in the override the keys that should stay",
        lost,
    )
