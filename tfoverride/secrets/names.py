"""What a name says about the value that it holds."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache


class Secrecy(IntEnum):
    """How sure we are that something is secret. Each level does all that the ones below do."""

    NONE = 0
    # Masks the strings and numbers in it. Keys, and names of things kept elsewhere, stay readable.
    WEAK = 1
    # Masks it whole, and also the variables and locals that it takes its value from.
    LIKELY = 2
    # Masks it even where the provider knows the argument and does not call it sensitive.
    UNMISTAKABLE = 3
    # The module or the provider says so.
    DECLARED = 4


# Every secret name holds one of these. To look for them is far quicker than to run a pattern.
HINTS = ("pass", "pw", "psk", "secret", "token", "credential", "key", "connection", "authoriz")

# The patterns below look at the end of a name, once it is in lower case with `_` between words.
_WORD_START = r"(?:^|_)"
# What may follow the telling word: a form, as in `password_wo`, and a number, as in `password2`.
_ENDING = r"(?:_(?:wo|hash|value|string|data|pem|base64|b64|json|openssh))?(?:_?\d+)?$"
_UNMISTAKABLE = (
    # These need no word boundary before them: PGPASSWORD.
    r"passwords?|passwd|passphrase"
    # Short forms do, as `bypass` shows, unless a usual prefix is run together with them: DBPASS.
    rf"|{_WORD_START}(?:db|pg|ssh|smtp|admin|root|user)?(?:pass|pwd|pw|psk)"
    r"|(?:private|secret|access|api|auth|account|shared)_?key"
    r"|(?:access|api|auth|bearer|jwt|refresh|sas|session)_?token"
    r"|(?:api|client)_?secret"
)
_LIKELY = (
    r"secret|token|credentials?|connection_string"
    r"|(?:client|encryption|license|master|signing)_?key"
)
_WEAK = rf"{_WORD_START}(?:secrets|authorization)"
# Names that end like a secret's, but usually hold an identifier or say where a secret is kept.
_USUALLY_ORDINARY = (
    rf"{_WORD_START}(?:"
    r"(?:creation|client|idempotency|request|next|page|continuation|change|update|version)_token"
    r"|(?:pull|existing|tls)_secret"
    r"|kms_encryption_key)$"
)
# Here `pass` is no password: nginx's `proxy_pass`, a video encoder's `two_pass`.
_OTHER_PASS = rf"{_WORD_START}(?:proxy|fastcgi|uwsgi|grpc|by|first|second|single|two|multi)_pass$"
# The last word of a name whose value points to a secret, or describes it, and is none itself.
_POINTER = (
    rf"{_WORD_START}(?:names?|namespace|arns?|ids?|ref|path|type|version|mode|optional|value_from)$"
)
# Where a word starts in camel case, and any character that separates words.
_WORD_BREAK = r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]"
# Keys may come from data, so the caches have a bound.
_REMEMBERED_NAMES = 8192


def may_name_a_secret(text: str) -> bool:
    """False only if `guess` gives `NONE` for every name in `text`."""
    return any(map(text.lower().__contains__, HINTS))


@lru_cache(_REMEMBERED_NAMES)
def guess(name: str) -> Secrecy:
    """`db_password` and `apiToken` are secret. `password_length` and `secret_arn` are not."""
    if not may_name_a_secret(name):
        return Secrecy.NONE
    words = _in_snake_case(name)
    if re.search(_OTHER_PASS, words):
        return Secrecy.NONE
    if re.search(_USUALLY_ORDINARY, words):
        return Secrecy.WEAK
    if re.search(f"(?:{_UNMISTAKABLE}){_ENDING}", words):
        return Secrecy.UNMISTAKABLE
    if re.search(f"(?:{_LIKELY}){_ENDING}", words):
        return Secrecy.LIKELY
    if re.search(f"{_WEAK}{_ENDING}", words):
        return Secrecy.WEAK
    return Secrecy.NONE


@lru_cache(_REMEMBERED_NAMES)
def is_pointer(name: str) -> bool:
    """Whether this is a name such as `secret_name` or `valueFrom`, which a weak guess spares."""
    return re.search(_POINTER, _in_snake_case(name)) is not None


# The two halves of a pair such as `{ name = "DB_PASSWORD", value = "..." }`.
LABEL_KEYS = ("name", "key", "Name", "Key")
VALUE_KEYS = ("value", "Value")


def guess_from_labels(labels: Iterable[str]) -> Secrecy:
    """How secret the `value` of a pair is, given the text of its `name` and `key`."""
    return max(map(guess, labels), default=Secrecy.NONE)


def _in_snake_case(name: str) -> str:
    return re.sub(_WORD_BREAK, "_", name).lower()
