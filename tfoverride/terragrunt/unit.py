"""What the rest of tfoverride needs to know about a unit."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

from tfoverride.lang.files import FilePolicy
from tfoverride.module.remote import Remote
from tfoverride.records import Subject
from tfoverride.terragrunt.inputs import Input, UnitInputs
from tfoverride.workspace.working_copy import WorkingCopy


class Unit(Subject):
    """A directory with a `terragrunt.hcl`, as Terragrunt would hand it to the engine."""

    directory: str
    workspace: WorkingCopy
    inputs: UnitInputs
    # It has every path that the configuration asked about.
    files: FilePolicy
    read_settings: Callable[[], Mapping[str, Input]]
    # Why the module's own files cannot be had, if so. Then nothing is known of its objects.
    why_unknown: str = ""
    # Whether Terragrunt refuses the configuration.
    is_broken: bool = False
    # The `-var` and `-var-file` options that Terragrunt adds to a plan.
    arguments: Sequence[tuple[str, str]] = ()
    engine: str | None = None
    # The directories whose files are copied over the module.
    copied: Collection[str] = ()
    # The outputs that it reads, by their unit. An empty name stands for all.
    dependencies: Mapping[str, set[str]] = {}
    # Its source, and those of the stack that generates it, where they are remote.
    remotes: Collection[Remote] = ()
    # The top of its source's package, if that is remote, and whether that is in our cache.
    download: str | None = None
    is_fetched: bool = False
    # Where Terragrunt has run `init`, if that is not where the module is read from.
    initialised: str | None = None

    @property
    def looked_at(self) -> Collection[str]:
        return self.files.looked_at

    @property
    def is_unread(self) -> bool:
        """Whether not even its settings are known."""
        return bool(self.why_unknown) and not self.settings

    @cached_property
    def settings(self) -> Mapping[str, Input]:
        """All that the configuration comes to, by names such as `inputs.size`, `terraform.source`
        and `dependency.vpc.config_path`. A generated file that the module has is left out.
        """
        return self.read_settings()
