"""Where a root keeps its state."""

import re
from collections.abc import Hashable

from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.slots import STATE, Entry
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.equivalence import expression_meaning
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_constant
from tfoverride.values.identity import identity_of
from tfoverride.values.value import Value

_EMPTY_STATE = (
    "a new address is an empty state: unless the state is migrated, a plan creates every object "
    "again"
)
NEW_STATE = f"the state's address changes, and {_EMPTY_STATE}"
STATE_OF_UNIT = ("remote_state.backend", "remote_state.config", "remote_state")
# The arguments of a backend that say how to get at the state, and not where it is.
_BESIDE_THE_ADDRESS = (
    r"dynamodb_.*|use_.*|skip_.*|.*lock.*|encrypt.*|kms_.*|acl|.*_tags|max_retries|disable_.*"
    r"|.*(token|password|secret_key|access_key|credentials.*)"
)
# An address is whole once it has a store and a name in it. `init` may be given either.
_STORES = ("bucket", "storage_account_name", "organization", "address", "namespace", "conn_str")
_NAMES = ("key", "prefix", "name", "path", "address", "secret_suffix", "schema_name")
_LOCAL = ("local",)


def backend_of(root: Configuration) -> Entry | None:
    target = root.root.targets.get(TERRAFORM_BLOCK)
    entry = target.entry(STATE) if target else None
    return entry if entry and entry.blocks else None


def written_address(root: Configuration) -> dict[str, Hashable]:
    """What the backend says of where the state is."""
    backend = backend_of(root)
    parts = {name: expression_meaning(expr) for name, expr in _written(root).items()}
    return {"": backend.blocks[0].labels if backend else _LOCAL, **parts}


def state_address(root: Configuration) -> dict[str, Hashable]:
    """The same, with what Terragrunt's `remote_state` adds."""
    parts = {name: identity_of(value).digest for name, value in _of_unit(root).items()}
    return {**written_address(root), **parts}


def named_state(root: Configuration) -> Hashable | None:
    """The address, if the files give the state a name that owes nothing to their directory."""
    address = state_address(root)
    has_name = address[""] != _LOCAL and not address.keys().isdisjoint(_NAMES)
    return frozenset(address.items()) if has_name and not _not_written_out(root) else None


def state_warning(old: Configuration, new: Configuration) -> str:
    """For two addresses that differ. A part that is not written out may come to the same."""
    had, has = state_address(old), state_address(new)
    differing = {name for name in had | has if had.get(name) != has.get(name)}
    if differing - _not_written_out(old) - _not_written_out(new):
        return NEW_STATE
    return f"the state's address may change, and {_EMPTY_STATE}"


def names_its_store(root: Configuration) -> bool:
    return not state_address(root).keys().isdisjoint(_STORES)


def _not_written_out(root: Configuration) -> set[str]:
    computed = {name for name, expr in _written(root).items() if not is_constant(expr)}
    return computed | {name for name, value in _of_unit(root).items() if value.reason}


def _written(root: Configuration) -> dict[str, Expr]:
    backend = backend_of(root)
    arguments = arguments_in(backend.blocks[:1] if backend else ())
    return {each.name: each.expr for each in arguments if _is_of_address(each.name)}


def _of_unit(root: Configuration) -> dict[str, Value]:
    settings = root.setup.unit.settings if root.setup.unit else {}
    parts: dict[str, Value] = {}
    for name in filter(settings.__contains__, STATE_OF_UNIT):
        value = settings[name].value
        parts |= value.data if isinstance(value.data, dict) else {name: value}
    return {name: value for name, value in parts.items() if _is_of_address(name)}


def _is_of_address(name: str) -> bool:
    return not re.fullmatch(_BESIDE_THE_ADDRESS, name)
