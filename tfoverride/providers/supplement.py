"""What we supply beside a provider's own answers: spellings, and rules that depend on values.

`make index` tries each spelling, and `make conformance` proves each rule by a real plan.
"""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

# Says whether an edit forces a replacement. It gets two functions, for the old side and the new,
# that give an argument's value by its name: None if unset, and `Undecided` is raised if unknown.
Reader: TypeAlias = Callable[[str], Any]
Condition: TypeAlias = Callable[[Reader, Reader], bool]
_PROTOCOL_NUMBERS = {"all": "-1", "icmp": "1", "tcp": "6", "udp": "17"}
_CONTAINER_DEFAULTS: dict[str, dict[str, object]] = {
    "": {"essential": True},
    "portMappings": {"protocol": "tcp"},
}


class Undecided(Exception):
    """A condition needs a value that is not known."""


def _user_data_replaces(old: Reader, new: Reader) -> bool:
    return bool(new("user_data_replace_on_change"))


def _tenancy_replaces(old: Reader, new: Reader) -> bool:
    return (old("instance_tenancy"), new("instance_tenancy")) != ("dedicated", "default")


def _is_memcached(old: Reader, new: Reader) -> bool:
    return bool(new("engine") == "memcached")


def _network_balancer_loses_a_subnet(old: Reader, new: Reader) -> bool:
    if new("load_balancer_type") != "network":
        return False
    if not old("subnets"):
        raise Undecided
    return not set(old("subnets")) <= set(new("subnets") or ())


def _is_another_secret(old: Reader, new: Reader) -> bool:
    # Going to or from `secret_string_wo`, it depends on the text that is stored.
    if not (old("secret_string") and new("secret_string")):
        raise Undecided
    return True


_PROTOCOL = {"spellings": ["protocol"]}
# The provider calls these computed, but the cloud always turns them off unless they are set.
_OFF_UNLESS_SET = {"is_computed": False, "default": False}

# By the path of an argument, fields of its `behaviour.Member`.
SUPPLEMENT: dict[str, dict[str, Any]] = {
    "aws_dynamodb_table.table_class": {"default": "STANDARD"},
    "aws_ecs_task_definition.container_definitions": {"spellings": ["containers"]},
    "aws_efs_file_system.encrypted": _OFF_UNLESS_SET,
    "aws_elasticache_cluster.node_type": {"condition": _is_memcached},
    "aws_instance.user_data": {"condition": _user_data_replaces},
    "aws_instance.user_data_base64": {"condition": _user_data_replaces},
    "aws_lb.internal": _OFF_UNLESS_SET,
    "aws_lb.subnets": {"condition": _network_balancer_loses_a_subnet},
    "aws_network_acl_rule.protocol": _PROTOCOL,
    "aws_s3_bucket.object_lock_enabled": _OFF_UNLESS_SET,
    "aws_secretsmanager_secret_version.secret_string": {"condition": _is_another_secret},
    "aws_security_group.egress.protocol": _PROTOCOL,
    "aws_security_group.ingress.protocol": _PROTOCOL,
    "aws_security_group_rule.protocol": _PROTOCOL,
    "aws_vpc.instance_tenancy": {"condition": _tenancy_replaces},
}

# Pairs of arguments that are one setting under an old name and a new one.
_NUMERIC = {"number": "numeric", "numeric": "number"}
SYNONYMS = {"random_password": _NUMERIC, "random_string": _NUMERIC}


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


def _containers(document: Any, name: str = "") -> Any:
    """ECS keeps containers, variables and secrets by name, and fills in some defaults."""
    if isinstance(document, dict):
        unset = _CONTAINER_DEFAULTS.get(name, {})
        parts = {k: part for k, part in document.items() if part not in (None, [], unset.get(k))}
        return {key: _containers(part, key) for key, part in parts.items()}
    if not isinstance(document, list):
        return document
    elements = [_containers(part, name) for part in document]
    if name in ("", "environment", "secrets") and all(isinstance(e, dict) for e in elements):
        elements.sort(key=lambda element: str(element.get("name")))
    return elements


# Each gives one text for all that it takes as equal.
SPELLINGS: dict[str, Callable[[str], str]] = {
    "json": _json,
    "policy": lambda text: _json(text, _policy),
    "containers": lambda text: _json(text, _containers),
    "case": str.lower,
    "dot": lambda text: text.removesuffix("."),
    "location": lambda text: text.replace(" ", "").lower(),
    "protocol": lambda text: _PROTOCOL_NUMBERS.get(text.lower(), text),
}
