"""The `files` and `exclude` patterns that pre-commit's configuration gives one of our hooks.

pre-commit applies them to the files that it passes. It passes no deleted file, and no file that
the commit leaves as it is, so a hook that acts on those has to apply them itself.
"""

import os
import re
from typing import Any, NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import shown_path

_CONFIG = ".pre-commit-config.yaml"


class HookConfig(NamedTuple):
    """Which files pre-commit passes to one hook.

    The patterns are those at the top of the configuration and at the hook. They match from `top`.
    """

    top: str
    files: list[re.Pattern[str]]
    exclude: list[re.Pattern[str]]
    passes_files: bool = True

    def excludes(self, location: str) -> bool:
        return any(pattern.search(self._name(location)) for pattern in self.exclude)

    def selects(self, location: str) -> bool:
        """Whether pre-commit would pass this file, were it there and changed."""
        is_included = all(pattern.search(self._name(location)) for pattern in self.files)
        return is_included and not self.excludes(location)

    def _name(self, location: str) -> str:
        return os.path.relpath(location, self.top).replace(os.sep, "/")


def hook_config(disk: Workspace, top: str, hook_id: str) -> HookConfig:
    """From the configuration in the directory `top`. With no such file, there are no patterns."""
    path = os.path.join(top, _CONFIG)
    if not disk.exists(path):
        return HookConfig(top, [], [])
    # Only this hook needs the library, and it is slow to import.
    import yaml

    try:
        config = yaml.safe_load(disk.read(path))
        hooks = [hook for repo in config["repos"] for hook in repo["hooks"]]
        ours = [hook for hook in hooks if hook["id"] == hook_id]
        # If the hook is listed twice, nothing tells which of the two is running.
        sections = [config, *ours] if len(ours) == 1 else [config]
        files = _patterns(sections, "files")
        exclude = _patterns(sections, "exclude")
        return HookConfig(top, files, exclude, sections[-1].get("pass_filenames", True))
    except (Unreadable, yaml.YAMLError, re.error, LookupError, TypeError):
        raise UsageError(
            f"cannot read {shown_path(path)}; `pre-commit validate-config` tells why"
        ) from None


def _patterns(sections: list[dict[str, Any]], key: str) -> list[re.Pattern[str]]:
    return [re.compile(section[key]) for section in sections if key in section]
