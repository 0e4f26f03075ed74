"""What is known about one root once it has been loaded, merged, evaluated and compared."""

from typing import NamedTuple

from tfoverride.evaluate.configuration import Configuration
from tfoverride.impact.compare import Impact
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
