"""The JSON or YAML document in a string, as plain data. It may have unknown parts."""

import json
import re
from functools import lru_cache
from typing import Any

from tfoverride.values.outlines import GAP
from tfoverride.values.printing import UNKNOWN, NumberText, Written

# A string, which is left as it is, or an unknown that stands for a whole value.
_STRING_OR_GAP = re.compile(rf'"(?:[^"\\]|\\.)*"|{GAP}')
# YAML takes no half of a surrogate pair, so a character for private use stands in for it.
_YAML_GAP = "\uf8f0"
_LONGEST_YAML = 100_000


def has_document(plain: Any) -> bool:
    """Whether a value has a string that would be all escapes on one line."""
    if isinstance(plain, dict | list):
        return any(map(has_document, plain.values() if isinstance(plain, dict) else plain))
    return type(plain) is str and ("\n" in plain.strip() or bool(re.match(r'\s*[\[{].*"', plain)))


@lru_cache(maxsize=64)
def decoded(text: str) -> tuple[str, Any]:
    """The name of the format and the map or list, or else an empty name and None."""
    for format, decode in (("JSON", _from_json), ("YAML", _from_yaml)):
        try:
            data = decode(text)
        except (ValueError, RecursionError):
            continue
        if isinstance(data, dict | list):
            return format, data
    return "", None


def _from_json(text: str) -> Any:
    text = _STRING_OR_GAP.sub(lambda found: f'"{GAP}"' if found[0] == GAP else found[0], text)
    return json.loads(text, parse_float=NumberText)


def _from_yaml(text: str) -> Any:
    # Nearly any text is YAML of some kind, a script included.
    if "\n" not in text or text.startswith("#!") or len(text) > _LONGEST_YAML:
        return None
    import yaml

    try:
        nodes = list(yaml.compose_all(text.replace(GAP, _YAML_GAP), yaml.SafeLoader))
    except yaml.YAMLError:
        return None
    documents = [_from_node(node, set()) for node in nodes]
    return documents[0] if len(documents) == 1 else documents or None


def _from_node(node: Any, seen: set[int]) -> Any:
    """A scalar stays as it is written, since what it means depends on who reads the document."""
    if id(node) in seen:
        raise ValueError("an alias can make a document of any size")
    seen.add(id(node))
    if node.id == "sequence":
        return [_from_node(item, seen) for item in node.value]
    if node.id == "scalar":
        if node.style:
            return node.value.replace(_YAML_GAP, GAP)
        return Written(node.value.replace(_YAML_GAP, UNKNOWN))
    members = {str(_from_node(key, seen)): _from_node(item, seen) for key, item in node.value}
    if len(members) < len(node.value):
        raise ValueError("a repeated key would hide a part")
    return members
