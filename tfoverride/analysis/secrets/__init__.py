"""What must not be shown: `settings` says which are secret, `ranges` and `values` hide them."""

from tfoverride.analysis.secrets.ranges import SecretRanges
from tfoverride.analysis.secrets.settings import SecretSettings
from tfoverride.analysis.secrets.values import SecretValues
from tfoverride.merge.project import Project


class Secrets:
    def __init__(self, project: Project) -> None:
        settings = SecretSettings(project)
        self.mask = SecretValues(settings).mask
        self.ranges = SecretRanges(project, settings).touching
