"""Names and text that suggest a secret where nothing is declared sensitive."""

import re
from functools import cache

_WORDS = "password|passwd|pwd|passphrase|secret|token|credential|apikey"
_KEYS = "private|secret|access|api|auth|account|client|encryption|license|master|shared|signing"
_NAME = (
    rf"(?:^|_)(?:(?:{_WORDS}|(?:{_KEYS})_key|connection_string|authorization)"
    r"(?:_(?:wo|hash|value|string|data|pem|base64|json|openssh))?"
    r"|passwords|secrets|credentials)$|password$"
)
_TEXT = (
    r"://[^/\s:@]+:(?P<in_url>[^/\s@$]+)@"
    r"|(?P<key>-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*)"
    rf"|(?:{_WORDS}|(?:{_KEYS})_?key)\\?[\"']?[ \t]*[=:][ \t]*\\?[\"']?"
    r"(?P<assigned>[^\s\"'\\$;&]+)"
)


@cache
def is_secret_name(name: str) -> bool:
    """`db_password` and `apiToken` are. `password_length` and `secret_arn` are not."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]", "_", name).lower()
    return re.search(_NAME, words) is not None


def secrets_in_text(text: str) -> list[tuple[int, int]]:
    """The ranges of a password in a URL, a private key, or an assignment such as `TOKEN=x`."""
    if not any(hint in text for hint in ("=", ":", "-----")):
        return []
    found = re.finditer(_TEXT, text, re.IGNORECASE)
    # An ARN or a registry path names a secret without holding it: `arn:...:secret:name`.
    return [m.span(m.lastgroup or 0) for m in found if not text[: m.start()].endswith(":")]
