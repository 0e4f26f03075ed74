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


def _joined(firsts: str, last: str) -> tuple[str, ...]:
    """`api_key` and `apikey`, for each of the first words."""
    return tuple(first + joint + last for first in firsts.split() for joint in ("_", ""))


def _whole_words(words: str) -> tuple[str, ...]:
    return tuple(f"_{word}" for word in words.split())


_UNMISTAKABLE_KEYS = "private secret access api auth account shared"
_LIKELY_KEYS = "client encryption license master signing"

# How names end, once they are in lower case with a `_` before each word. An ending with no `_` may
# be run together with the word before it, as in PGPASSWORD.
_UNMISTAKABLE = (
    *("password", "passwords", "passwd", "passphrase"),
    *_whole_words("pass pwd pw psk dbpass pgpass sshpass smtppass adminpass rootpass userpass"),
    *_joined(_UNMISTAKABLE_KEYS, "key"),
    *_joined("access api auth bearer jwt refresh sas session", "token"),
    *_joined("api client", "secret"),
)
_LIKELY = (
    *("secret", "token", "credential", "credentials", "connection_string"),
    *_joined(_LIKELY_KEYS, "key"),
)
_WEAK = _whole_words("secrets authorization set_sensitive sensitive_values sensitive_body")
# These end like a secret's name, but usually hold an identifier or say where a secret is kept.
_USUALLY_ORDINARY = (
    *_joined("creation client idempotency request next page continuation change update", "token"),
    *_joined("pull existing tls", "secret"),
    "kms_encryption_key",
)
# Here `pass` is no password: nginx's `proxy_pass`, a video encoder's `two_pass`.
_OTHER_PASS = _joined("_proxy _fastcgi _uwsgi _grpc _by _first _second _two _multi", "pass")
# A form may follow the telling word, as in `password_wo`.
_FORMS = _whole_words("wo hash value string data pem base64 b64 json openssh")
# The names of values that point to a secret, or describe it, and are none themselves.
_POINTERS = _whole_words(
    "name names namespace arn arns id ids ref path type version mode optional value_from"
)
# The first of these that fits a name decides.
_ENDINGS = (
    (_OTHER_PASS, Secrecy.NONE),
    (_USUALLY_ORDINARY, Secrecy.WEAK),
    (_UNMISTAKABLE, Secrecy.UNMISTAKABLE),
    (_LIKELY, Secrecy.LIKELY),
    (_WEAK, Secrecy.WEAK),
)

# Every secret name holds one of these, or else "key" and a word that goes before that.
_TELLING = (
    *("pass", "pw", "psk", "secret", "token"),
    *("credential", "connection", "authoriz", "sensitive"),
)
_BEFORE_KEY = f"{_UNMISTAKABLE_KEYS} {_LIKELY_KEYS}".split()
HINTS = (*_TELLING, "key")

# Where a word starts in camel case, and any character that separates words.
_WORD_BREAK = r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]"
# Keys may come from data, so the caches have a bound.
_REMEMBERED_NAMES = 8192

# The two halves of a pair such as `{ name = "DB_PASSWORD", value = "..." }`.
LABEL_KEYS = ("name", "key", "Name", "Key")
VALUE_KEYS = ("value", "Value")


def may_name_a_secret(text: str) -> bool:
    """A quick test, which is false only if `guess` gives `NONE` for every name in `text`."""
    holds = text.lower().__contains__
    return any(map(holds, _TELLING)) or (holds("key") and any(map(holds, _BEFORE_KEY)))


@lru_cache(_REMEMBERED_NAMES)
def guess(name: str) -> Secrecy:
    """`db_password` and `apiToken` are secret. `password_length` and `secret_arn` are not."""
    if not may_name_a_secret(name):
        return Secrecy.NONE
    words = _words(name)
    # A number may come last, as in `password2`.
    unnumbered = words.rstrip("_0123456789")
    stems = [unnumbered]
    for spelling in (words, unnumbered):
        if spelling.endswith(_FORMS):
            stems.append(spelling.rpartition("_")[0])
    for endings, secrecy in _ENDINGS:
        if any(stem.endswith(endings) for stem in stems):
            return secrecy
    return Secrecy.NONE


@lru_cache(_REMEMBERED_NAMES)
def is_pointer(name: str) -> bool:
    """Whether this is a name such as `secret_name` or `valueFrom`, which a weak guess spares."""
    return _words(name).endswith(_POINTERS)


def guess_from_labels(labels: Iterable[str]) -> Secrecy:
    """How secret the `value` of a pair is, given the text of its `name` and `key`."""
    return max(map(guess, labels), default=Secrecy.NONE)


def _words(name: str) -> str:
    return "_" + re.sub(_WORD_BREAK, "_", name).lower()
