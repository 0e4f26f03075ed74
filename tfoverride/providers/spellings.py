"""Differences between two texts that a provider disregards in some arguments."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

_PROTOCOL_NUMBERS = {"all": "-1", "icmp": "1", "tcp": "6", "udp": "17"}


# The instances of a block often share a document.
@lru_cache(maxsize=16)
def _json(text: str, simplify: Callable[[Any], Any] = lambda document: document) -> str:
    try:
        return json.dumps(simplify(json.loads(text)), sort_keys=True)
    except (ValueError, RecursionError):
        return text


def _policy(document: Any) -> Any:
    """In an IAM policy a list is a set, and one of a single element stands for that element."""
    if isinstance(document, dict):
        return {name: _policy(part) for name, part in document.items()}
    if not isinstance(document, list):
        return document
    parts = sorted(map(_policy, document), key=lambda part: json.dumps(part, sort_keys=True))
    return parts[0] if len(parts) == 1 else parts


# Each gives one text for all that it takes as equal.
SPELLINGS: dict[str, Callable[[str], str]] = {
    "json": _json,
    "policy": lambda text: _json(text, _policy),
    "case": str.lower,
    "dot": lambda text: text.removesuffix("."),
    "location": lambda text: text.replace(" ", "").lower(),
    "protocol": lambda text: _PROTOCOL_NUMBERS.get(text.lower(), text),
}
