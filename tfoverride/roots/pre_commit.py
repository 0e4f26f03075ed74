"""The `exclude` patterns of a hook, from the configuration of pre-commit or prek.

Both apply them to the files that they pass. `annotate` also writes files that it was not passed,
such as the generated base of an edited override, so it has to know them.
"""

import re
import tomllib
from fnmatch import translate
from typing import Any

from tfoverride.errors import UsageError
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import glob_alternatives

# In the order in which prek looks for them. A hook runs in the directory that has the file.
_NAMES = ("prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml")


def exclude_patterns(disk: Workspace, hook_id: str) -> list[re.Pattern[str]]:
    """Those at the top and at the hook. They match paths from the working directory."""
    # Only this hook needs the library, and it is slow to import.
    import yaml

    for name in filter(disk.exists, _NAMES):
        try:
            text = disk.read(name).decode()
            config = tomllib.loads(text) if name.endswith(".toml") else yaml.safe_load(text)
            hooks = [hook for repo in config["repos"] for hook in repo["hooks"]]
            ours = [hook for hook in hooks if hook["id"] == hook_id]
            # If the hook is listed twice, nothing tells which of the two is running.
            sections = [config, *ours] if len(ours) == 1 else [config]
            return [_pattern(each["exclude"]) for each in sections if "exclude" in each]
        except (Unreadable, yaml.YAMLError, re.error, ValueError, LookupError, TypeError):
            raise UsageError(f"cannot read the `exclude` patterns of {name}") from None
    return []


def _pattern(exclude: Any) -> re.Pattern[str]:
    """From a regular expression, or from prek's `{glob: ...}` with one glob or a list."""
    if isinstance(exclude, str):
        return re.compile(exclude)
    globs = [exclude["glob"]] if isinstance(exclude["glob"], str) else exclude["glob"]
    choices = [choice for glob in globs for choice in glob_alternatives(glob)]
    # Its `*` crosses a `/`, as that of `fnmatch` does, and `**/` may be no directory at all.
    choices += [choice.replace("**/", "") for choice in choices]
    return re.compile(f"^(?:{'|'.join(map(translate, choices))})")
