"""What a name says about the value that it holds, by itself and where it stands."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from tfoverride.providers.model import BodySchema
from tfoverride.records import Record, replace
from tfoverride.values.ranges import GAP


class Secrecy(IntEnum):
    """How sure we are that something is secret. Each level does all that the ones below do."""

    NONE = 0
    # Masks the strings and numbers in it. Keys, and names of things kept elsewhere, stay readable.
    WEAK = 1
    # Masks it whole, and also the variables and locals that it takes its value from.
    LIKELY = 2
    # Masks it even where the provider knows the argument and does not call it sensitive.
    UNMISTAKABLE = 3
    # The module or the provider says so. It is masked even if the value looks ordinary.
    DECLARED = 4


# These patterns read a name in lower case, with a `_` before each word. A word with no `_` may be
# run together with the one before it, as in PGPASSWORD.
_SECRET_WORDS = {
    Secrecy.UNMISTAKABLE: (
        r"passwords?|passwd|pass(phrase|code)s?|_psk"
        r"|_(db|pg|ssh|smtp|admin|root|user|bind|require)?(pass|pwd?)"
        r"|(private|secret|access|api|auth|account|shared)_?keys?|(api|client)_?secrets?"
        r"|(access|api|auth|bearer|jwt|refresh|sas|session)_?tokens?"
    ),
    Secrecy.LIKELY: (
        r"secret|tokens?|credentials?|_creds|_pats?|_dsn|connection_strings?"
        r"|webhook_?ur[li]s?|(slack|discord|teams)_webhooks?$"
        r"|(client|encryption|license|master|signing|_app|hmac|jwt|tls|ssl)_?keys?"
        r"|(application|integration|subscription|pagerduty_routing)_?keys?"
        r"|basic_?auth$|kube_?config_raw"
    ),
    Secrecy.WEAK: r"_(secrets|auths|authorization|set_sensitive|sensitive_\w*(values|body|vars))$",
}
_NO_SECRET = (
    # It asks a question or sets a bound.
    r"^_(allow|enable|disable|use|create|manage|generate|require|rotate|has|is|skip|max|min|num)_"
    r"|^_+no_|_allow_credentials"
    # It holds an identifier, or says where a secret is kept.
    r"|(http|creation|client|idempotency|request|next|page|continuation|change|update)_?token"
    r"|(existing|image_?pull|tls)_?secrets?$|kms_encryption_key"
    # It is a name cut into pieces.
    r"|_(region|name|path|arn)_tokens$"
    # nginx's `proxy_pass`, a video encoder's `two_pass`.
    r"|_(proxy|fastcgi|uwsgi|grpc|by|first|second|two|multi)_?pass$"
)
# Words that say where a secret is kept.
_POINTERS = "name namespace arn id ref path file type version mode optional from"
# A name in which one of these follows the secret word is about a secret, and holds none.
_ABOUT = f"""{_POINTERS} access accessor age algorithm annotation audience auth authentication
    binding bit bound bucket cache char character claim complexity config configuration count
    created creation creator date day description dir directory disabled duration enable enabled
    encryption endpoint engine env exchange expiration expire expiry field filename filter format
    function generation header host hour iam index interval issuer key kms label lambda length
    lifetime limit location lower manager max member method min minimum minute mount numeric object
    option param parameter pattern period permission policies policy prefix project protection
    provider recovery regex region required requirement reset resource restriction reuse role
    rotation rule scan scanning scope second selector setting size source special status stdin
    storage store strength suffix sync tag template threshold through time timeout ttl unit upper
    uri url usage use username validation validity var variable vault volume window"""
# Words that tell one secret from its like, or give its form, as in `password_wo` or `token_prod`.
_VARIANTS = """wo hash value string text data pem base b json openssh prod production prd stage
    staging stg dev development test qa uat sandbox live ci old new primary secondary v"""
# Alone at the start of a name, these mostly open a longer term, such as `token_signer`.
_VAGUE = ("_secret", "_token", "_tokens", "_credential", "_credentials", "_pass", "_pat", "_dsn")
_LONGEST_ENDING = 3

# Every secret name holds one of these, or else matches `_RARE_HINTS`.
_HINTS = ("pass", "pw", "psk", "secret", "token", "cred", "sensitive")
_RARE_HINTS = {
    "key": r"(vate|ess|api|ount|ent|ared|tion|nse|ster|ing|app|mac|jwt|tls|ssl).?key",
    "auth": "auth(s|oriz|.?key)|basic.?auth",
    "pat": r"pat(?!h|t|ch|i)",
    "connection": "connection.?string",
    "dsn": "dsn",
    "webhook": "webhook",
    "raw": "config.?raw",
}
HINTS = (*_HINTS, *_RARE_HINTS)

# Where a word starts in camel case, and any character that separates words.
_WORD_BREAK = r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]"
# Keys may come from data, so the caches have a bound.
_REMEMBERED_NAMES = 8192

# A label says what the payload beside it is: `{ name = "DB_PASSWORD", value = "..." }`,
# `{ kind = "Secret", data = ... }` or `{ sensitive = true, value = "..." }`.
_NAMING_LABELS = ("name", "key", "Name", "Key")
_SECRET_KINDS = ("secret", "securestring", "secret_text", "password")
_FLAG_LABELS = ("sensitive", "secret", "is_secret", "masked", "secure", "secured", "write_only")
LABELS = frozenset((*_NAMING_LABELS, *_FLAG_LABELS, "kind", "type"))
_TEXTS = ("value", "Value", "plaintext_value", "encrypted_value", "plaintext", "text", "content")
PAYLOADS = frozenset((*_TEXTS, "data", "data_json", "data_json_wo", "stringData", "payload"))


def may_name_a_secret(text: str) -> bool:
    """A quick test, which is false only if `guess` gives `NONE` for every name in `text`."""
    text = text.lower()
    if any(map(text.__contains__, _HINTS)):
        return True
    return any(hint in text and re.search(pattern, text) for hint, pattern in _RARE_HINTS.items())


@lru_cache(_REMEMBERED_NAMES)
def guess(name: str) -> Secrecy:
    """`db_password_prod` and `apiToken` are secret. `password_length` and `secret_arn` are not."""
    if not may_name_a_secret(name):
        return Secrecy.NONE
    words = _words(name)
    if re.search(_NO_SECRET, words):
        return Secrecy.NONE
    for secrecy, pattern in _SECRET_WORDS.items():
        for found in re.finditer(f"(?:{pattern})(?![a-z])", words):
            ending = set(re.findall("[a-z]+", words[found.end() :])).difference(_VARIANTS.split())
            if not ending:
                return secrecy
            is_a_phrase = len(ending) > _LONGEST_ENDING or words[: found.end()] in _VAGUE
            if not (is_a_phrase or _has_any(ending, _ABOUT)):
                return Secrecy.LIKELY
    return Secrecy.NONE


@lru_cache(_REMEMBERED_NAMES)
def is_pointer(name: str) -> bool:
    """Whether this is a name such as `secret_name` or `valueFrom`, which a weak guess spares."""
    return _has_any(_words(name).split("_")[-1:], _POINTERS)


def guess_from_labels(labels: Iterable[tuple[str, str]]) -> Secrecy:
    """How secret a payload is, given the name and the text of each label beside it."""
    found = Secrecy.NONE
    for name, text in labels:
        if name in _NAMING_LABELS:
            found = max(found, guess(text))
        elif name in ("kind", "type"):
            found = max(found, Secrecy.LIKELY if text.lower() in _SECRET_KINDS else Secrecy.NONE)
        # A computed `sensitive` may be true. A computed `secret` is mostly no flag at all.
        elif text == "true" or (text == GAP and name != "secret"):
            found = max(found, Secrecy.LIKELY)
    return found


def _words(name: str) -> str:
    return "_" + re.sub(_WORD_BREAK, "_", name).lower()


def _has_any(words: Iterable[str], listed: str) -> bool:
    """Whether one of the words is listed, perhaps in the singular."""
    known = listed.split()
    return any(word in known or word.removesuffix("s") in known for word in words)


# These hold settings of the block around them: in a `dynamic` block, the escaping block and an
# action.
_TRANSPARENT_BLOCKS = ("content", "_", "config")
# The provider's names for tokens, here with the unit of time that each is valid for.
_BLOCKS_ABOUT_SECRETS = ("token_validity_units",)


class Rules(Record):
    """How secret an argument, block or key is, and so the rules for the names inside it.

    With `is_part` it may be only a part of a secret, or be kept where secrets are.
    `schema_overrules` says that a name which the schema has, and does not call sensitive, is no
    secret unless it is unmistakable.
    """

    secrecy: Secrecy = Secrecy.NONE
    is_part: bool = False
    schema: BodySchema | None = None
    schema_overrules: bool = False
    guesses: bool = True

    def at(self, name: str, is_structure: bool, label: Secrecy = Secrecy.NONE) -> Rules:
        """For one argument or key in this. `label` is what the labels beside it suggest.

        A structure is a block or an object. One called `secret` or `credentials` mostly describes
        a secret, so it counts as a weak guess.
        """
        if not (self.secrecy or self.schema or label or guess(name)):
            return ORDINARY
        secrecy = self._by_name(name, is_structure)
        if label > secrecy and name in PAYLOADS:
            secrecy = label
        if secrecy is Secrecy.WEAK:
            # A `key` mostly picks an entry of a secret that is kept elsewhere.
            is_part = self.secrecy is Secrecy.WEAK and name != "key" and not is_structure
        else:
            # A provider flags the `value` of every parameter, and most of those are ordinary.
            is_part = name in ("value", "content") and not label
        if self.schema:
            if nested := self.schema.nested(name):
                guesses = name not in _BLOCKS_ABOUT_SECRETS
                return Rules(secrecy, is_part, nested, self.schema_overrules, guesses)
            # JSON spells a `dynamic` block as keys, and these lead to the same settings.
            if name == "dynamic" or self.passes_through(name):
                return replace(self, secrecy=secrecy, is_part=is_part)
        return Rules(secrecy, is_part) if secrecy else ORDINARY

    def in_block(self, name: str) -> Rules:
        """For a nested block. Its name is never more than a weak guess about what it holds."""
        inner = self if self.secrecy > Secrecy.WEAK else self.at(name, is_structure=True)
        is_a_guess = inner is not self and inner.secrecy is Secrecy.UNMISTAKABLE
        return replace(inner, secrecy=Secrecy.WEAK) if is_a_guess else inner

    def _by_name(self, name: str, is_structure: bool) -> Secrecy:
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
            return Secrecy.WEAK
        if self.secrecy is Secrecy.WEAK and not found and not is_pointer(name):
            return Secrecy.WEAK
        return found

    def passes_through(self, name: str) -> bool:
        """Whether a block of this name holds settings of this very body."""
        return name in _TRANSPARENT_BLOCKS and not (self.schema and self.schema.knows(name))


ORDINARY = Rules()


def sensitive_names(schema: BodySchema) -> set[str]:
    """The attributes that a provider flags, at any depth."""
    names: set[str] = set()
    # A type may nest the same few blocks thousands of times.
    seen = set()
    pending = [schema]
    while pending:
        body = pending.pop()
        if id(body) not in seen:
            seen.add(id(body))
            pending += body.block_types.values()
            names.update(filter(body.is_sensitive, body.attributes))
            names.update(filter(body.is_write_only, body.attributes))
    return names
