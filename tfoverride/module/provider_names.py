"""The local names that the engines allow a provider."""

import re
from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, error
from tfoverride.syntax.body import Item

# Letters beyond ASCII follow the rules of host names, which are left to the engines.
_INVALID = r"[^a-z0-9\x80-\U0010ffff-]|--|^-|-$|^$"


def name_errors(code: str, name: str, item: Item) -> Iterator[Diagnostic]:
    """For a `provider` block or an entry of `required_providers`."""
    if not re.search(_INVALID, name):
        return
    help = "use lower-case letters, digits and single dashes"
    if "." in name:
        provider, _, alias = name.partition(".")
        help = f'name the provider `{provider}`, and give `alias = "{alias}"` inside its block'
        if item.source.is_json:
            help += "; in JSON, a provider's blocks are a list under that one name"
    yield error(code, f"Invalid provider local name: `{name}`", item.header, help=help)
