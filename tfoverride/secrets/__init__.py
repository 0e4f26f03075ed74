"""What must not be shown: `settings` says which are secret, `ranges` and `values` hide them."""

from tfoverride.merge.project import Project
from tfoverride.secrets.ranges import SecretRanges
from tfoverride.secrets.settings import SecretSettings
from tfoverride.secrets.values import SecretValues


class Secrets:
    def __init__(self, project: Project) -> None:
        settings = SecretSettings(project)
        self.mask = SecretValues(settings).mask
        self.ranges = SecretRanges(project, settings).touching
