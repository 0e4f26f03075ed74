"""Names and text that suggest a secret where nothing is declared sensitive."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

Range: TypeAlias = tuple[int, int]

_WORDS = "password|passwd|pwd|passphrase|secret|token|credential|apikey"
_KEYS = "private|secret|access|api|auth|account|client|encryption|license|master|shared|signing"
_NAME = (
    rf"(?:^|_)(?:(?:{_WORDS}|(?:{_KEYS})_key|connection_string|authorization)"
    r"(?:_(?:wo|hash|value|string|data|pem|base64|json|openssh))?"
    r"|passwords|secrets|credentials)$|password$"
)
# What a pattern needs is searched for first, as that is a hundred times faster.
_IN_TEXT = (
    (("@",), r"://[^/\s:@]+:([^/\s@$]+)@"),
    (("private key-----",), r"(-----begin [a-z ]*private key-----[\s\S]*)"),
    (("authorization",), r"authorization\W{1,6}(?:bearer|basic|token) ([^\s\"'\\$]+)"),
    (
        ("pass", "pwd", "secret", "token", "credential", "key"),
        # An ARN names a secret without holding it: `arn:...:secret:name`.
        rf"(?<!:)(?:{_WORDS}|(?:{_KEYS})_?key)\\?[\"']?[ \t]*+[=:][ \t]*+"
        r"(?:\\?\"([^\"\\$\n]+)(?=\\?\")|'([^'$\n]+)'|\\?[\"']?([^\s\"'\\$;&]+))",
    ),
)


_HINTS = ("pass", "pwd", "secret", "token", "credential", "key", "connection", "authorization")


def may_name_a_secret(text: str) -> bool:
    """False only if no name in `text` can be one that `is_secret_name`."""
    lower = text.lower()
    return any(hint in lower for hint in _HINTS)


@cache
def is_secret_name(name: str) -> bool:
    """`db_password` and `apiToken` are. `password_length` and `secret_arn` are not."""
    if not may_name_a_secret(name):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]", "_", name).lower()
    return re.search(_NAME, words) is not None


def labels_a_secret(pairs: Iterable[tuple[str | None, object]]) -> bool:
    """Whether `value` is secret beside these, as in `{ name = "DB_PASSWORD", value = "..." }`."""
    return any(
        key in ("name", "key") and isinstance(label, str) and is_secret_name(label)
        for key, label in pairs
    )


def secrets_in_text(text: str) -> list[Range]:
    """The ranges of a password in a URL, a private key, or an assignment such as `TOKEN=x`."""
    if "=" not in text and ":" not in text and "-----" not in text:
        return []
    # Only in ASCII does lower case keep every offset.
    lower = text.encode("ascii", "replace").decode().lower()
    patterns = (pattern for hints, pattern in _IN_TEXT if any(hint in lower for hint in hints))
    return [m.span(m.lastindex or 0) for pattern in patterns for m in re.finditer(pattern, lower)]
