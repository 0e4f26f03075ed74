"""What is known about one root once it has been loaded, merged, evaluated and compared."""

from typing import NamedTuple

from tfoverride.compare.comparison import NO_IMPACT, Impact, compare
from tfoverride.compare.starting_points import overridden_settings
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge
from tfoverride.secrets.redactor import Redactor


class Analysis(NamedTuple):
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
    sides = (configuration.before, configuration.after)
    starts = list(overridden_settings(configuration.after))
    wants_effects = (wants_effects and configuration.options.effects) or has_guards(configuration)
    impact = compare(*sides, starts, wants_effects)
    # A downloaded module is read only once the comparison reaches it.
    if not wants_effects and has_guards(configuration):
        impact = compare(*sides, starts, True)
    return Analysis(configuration, impact)


def has_guards(configuration: Configuration) -> bool:
    """Whether an object may be protected, so that even a check has to know what destroys it."""
    files = (file for merge in configuration.project.merges for file in merge.module.files)
    return any("prevent_destroy" in file.source.text for file in files)
