"""What is known about one root once it has been loaded, merged, evaluated and compared."""

from tfoverride import limits
from tfoverride.compare.affected import Affected, StartingPoint, overridden_settings
from tfoverride.compare.comparison import NO_IMPACT, Impact, compare
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge, Side
from tfoverride.records import Record
from tfoverride.secrets.redactor import Redactor


class Analysis(Record):
    """A configuration, and what its override files do to it. Checks and reports read this."""

    configuration: Configuration
    impact: Impact

    @property
    def merges(self) -> list[Merge]:
        return self.configuration.merges

    @property
    def redactor(self) -> Redactor:
        return self.configuration.redactor


def compare_overrides(configuration: Configuration, wants_effects: bool = True) -> Analysis:
    """Evaluate a root without and with its override files, as far as they reach."""
    if not configuration.has_values:
        return Analysis(configuration, NO_IMPACT)
    starts = list(overridden_settings(configuration.after))
    if not (starts or configuration.after.context.unopened_calls):
        return Analysis(configuration, NO_IMPACT)
    sides = (configuration.before, configuration.after)
    had_guards = has_guards(configuration)
    wants_effects = wants_effects and configuration.options.effects
    wants_effects = wants_effects or (had_guards and _reaches_a_guard(configuration, starts))
    impact = compare(*sides, starts, wants_effects)
    # A downloaded module is read only once the comparison reaches it.
    if not (wants_effects or had_guards) and has_guards(configuration):
        impact = compare(*sides, starts, True)
    return Analysis(configuration, impact)


def has_guards(configuration: Configuration) -> bool:
    """Whether an object may be protected, so that even a check has to know what destroys it."""
    files = (file for merge in configuration.project.merges for file in merge.module.files)
    return any("prevent_destroy" in file.source.text for file in files)


def _reaches_a_guard(configuration: Configuration, starts: list[StartingPoint]) -> bool:
    """Whether the overrides bear on a protected resource, or on a whole module."""
    with limits.deep_stack():
        affected = Affected(configuration.before, configuration.after, starts, is_for_plan=True)
    for node in affected.nodes:
        call, target = node.call, node.target
        if target.address.type == "module" and affected.is_whole(call.path + target.address.names):
            return True
        if any(target.argument("lifecycle.prevent_destroy", side) for side in Side):
            return True
    return False
