"""Where the engines evaluate a module differently."""

from typing import NamedTuple

from tfoverride import engines
from tfoverride.lang import dialects


class Habits(NamedTuple):
    dialect: dialects.Dialect
    # The names of the object that has `workspace` and `applying`.
    own_names: tuple[str, ...]
    takes_ephemeral_count: bool
    # `for_each` takes an empty set whatever the type of its elements.
    takes_any_empty_set: bool


HABITS = {
    engines.TERRAFORM: Habits(
        dialects.TERRAFORM, ("terraform",), takes_ephemeral_count=False, takes_any_empty_set=True
    ),
    engines.OPENTOFU: Habits(
        dialects.OPENTOFU,
        ("terraform", "tofu"),
        takes_ephemeral_count=True,
        takes_any_empty_set=False,
    ),
}
