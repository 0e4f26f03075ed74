"""How secret a name is where it stands: among a provider's arguments, or as a key of a map."""

from __future__ import annotations

from typing import NamedTuple

from tfoverride.providers.model import BodySchema
from tfoverride.secrets.names import VALUE_KEYS, Secrecy, guess, is_pointer

# These hold settings of the block around them: in a `dynamic` block, the escaping block and an
# action.
_TRANSPARENT_BLOCKS = ("content", "_", "config")
# The provider's names for tokens, here with the unit of time that each is valid for.
_BLOCKS_ABOUT_SECRETS = ("token_validity_units",)


class Rules(NamedTuple):
    """The rules for the names of one block body or object.

    `schema_overrules` says that a name which the schema has, and does not call sensitive, is no
    secret unless it is unmistakable. `is_in_weak_guess` holds inside a `secrets` block or map.
    """

    schema: BodySchema | None = None
    schema_overrules: bool = False
    is_in_weak_guess: bool = False
    guesses: bool = True

    def secrecy(self, name: str, is_structure: bool, label: Secrecy = Secrecy.NONE) -> Secrecy:
        """Of one argument, block or key. `label` is what the `name` beside it suggests.

        A structure is a block or an object. One called `secret` or `credentials` mostly describes
        a secret, so it counts as a weak guess.
        """
        schema = self.schema
        if schema and (schema.is_sensitive(name) or schema.is_write_only(name)):
            return Secrecy.DECLARED
        found = guess(name) if self.guesses else Secrecy.NONE
        if found and schema and self.schema_overrules and schema.knows(name):
            if found < Secrecy.UNMISTAKABLE:
                found = Secrecy.NONE
            elif schema.nested(name):
                found = Secrecy.WEAK
        if is_structure and found is Secrecy.LIKELY:
            found = Secrecy.WEAK
        if self.is_in_weak_guess and not found and not is_pointer(name):
            found = Secrecy.WEAK
        if label and name in VALUE_KEYS:
            return max(found, label)
        return found

    def inside(self, name: str, is_weak_guess: bool = False) -> Rules:
        """The rules for what the argument, block or key `name` holds."""
        if self.schema is None:
            return IN_WEAK_GUESS if is_weak_guess else NO_SCHEMA
        nested = self.schema.nested(name)
        if nested:
            guesses = name not in _BLOCKS_ABOUT_SECRETS
            return Rules(nested, self.schema_overrules, is_weak_guess, guesses)
        # JSON spells a `dynamic` block as keys, and these lead to the same settings.
        if name == "dynamic" or self.passes_through(name):
            return self
        return IN_WEAK_GUESS if is_weak_guess else NO_SCHEMA

    def passes_through(self, name: str) -> bool:
        """Whether a block of this name holds settings of this very body."""
        if self.schema and self.schema.knows(name):
            return False
        return name in _TRANSPARENT_BLOCKS


NO_SCHEMA = Rules()
IN_WEAK_GUESS = Rules(is_in_weak_guess=True)


def sensitive_names(schema: BodySchema) -> set[str]:
    """The attributes that a provider flags, at any depth."""
    names = set()
    # A type may nest the same few blocks thousands of times.
    seen = set()
    pending = [schema]
    while pending:
        body = pending.pop()
        if id(body) in seen:
            continue
        seen.add(id(body))
        pending += body.block_types.values()
        for name, attribute in body.attributes.items():
            if attribute.is_sensitive or attribute.has_sensitive_parts or attribute.is_write_only:
                names.add(name)
    return names
