"""Edits of AWS resources and of a call of terraform-aws-vpc, as text before and after."""

import re
from pathlib import Path
from random import Random
from typing import NamedTuple

from tfoverride.providers.index import find
from tfoverride.providers.model import SchemaOrigin

# Only the new side has this object, so its `id` is known only after apply.
NEW_OBJECT = 'resource "terraform_data" "new" {}\n'
_NEW_ID = "terraform_data.new.id"
_UNSET = "-"
_TAGS = [_UNSET, '{ Team = "a" }', '{ Team = "b" }']
_SHARE_UNUSUAL = 0.3
_SHARE_WITH_TWO_CHANGES = 0.2
_SHARE_AFTER_APPLY = 0.12


def _policy(action):
    statement = f'{{ Effect = "Allow", Action = {action}, Resource = "*" }}'
    return f'jsonencode({{ Version = "2012-10-17", Statement = [{statement}] }})'


_WORDS = {
    "ROLE": '"arn:aws:iam::123456789012:role/r#"',
    "KEY": '"arn:aws:kms:eu-west-1:123456789012:key/#1111111-1111-1111-1111-111111111111"',
    "TOPIC": '"arn:aws:sns:eu-west-1:123456789012:t#"',
    "GROUP": '"arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/g#/1"',
}
_POLICIES = {
    "1": _policy('["s3:GetObject", "s3:PutObject"]'),
    "2": _policy('["s3:PutObject", "s3:GetObject"]'),
    "3": _policy('"s3:ListBucket"'),
}


class Edit(NamedTuple):
    """`old` and `new` map the start of a line, such as `name =`, to the rest of it."""

    type: str
    old: dict
    new: dict
    # A proof of one of our own rules must be answered without a doubt.
    is_proof: bool = False

    def __str__(self):
        changes = [
            f"{start} {self.old[start]} -> {self.new[start]}"
            for start in self.old
            if self.old[start] != self.new[start]
        ]
        return f"{self.type}: {', '.join(changes)}"


def block(type, name, lines):
    header = f'module "{name}"' if type == "module" else f'resource "{type}" "{name}"'
    body = []
    for start, rest in lines.items():
        if start.endswith("=") and rest != _UNSET:
            body.append(f"{start} {rest}")
        elif rest != _UNSET:
            body += [f"{start} {{;{each[1:-1]};}}".replace(";", "\n") for each in rest.split(" + ")]
    text = "\n".join([f"{header} {{", *body, "}\n"])
    text = re.sub(r"POLICY(\d)", lambda found: _POLICIES[found[1]], text)
    return re.sub(rf"({'|'.join(_WORDS)})(\d)", lambda f: _WORDS[f[1]].replace("#", f[2]), text)


def _read_alternatives():
    types = {}
    text = Path(__file__).with_name("aws_arguments.txt").read_text(encoding="utf-8")
    for type, lines in re.findall(r"(?m)^(\w+)\n((?:  .*\n)+)", text):
        found = re.findall(r"(?m)^  (\w+(?: =)?) (.*)", lines)
        types[type] = {start: rest.split(" | ") for start, rest in found}
        if find("aws", "resource", type, SchemaOrigin.INDEX).knows("tags"):
            types[type]["tags ="] = _TAGS
    return types


ALTERNATIVES = _read_alternatives()


def random_edits(seed, count):
    """Goes round the types. Each edit changes one or two lines of a random configuration."""
    random = Random(seed)
    types = random.sample(sorted(ALTERNATIVES), len(ALTERNATIVES))
    for position in range(count):
        type = types[position % len(types)]
        yield _random_edit(random, type, ALTERNATIVES[type])


def _random_edit(random, type, alternatives):
    old = {
        start: random.choice(rests) if random.random() < _SHARE_UNUSUAL else rests[0]
        for start, rests in alternatives.items()
    }
    new = dict(old)
    editable = [start for start, rests in alternatives.items() if len(rests) > 1]
    count = min(len(editable), 1 + (random.random() < _SHARE_WITH_TWO_CHANGES))
    for start in random.sample(editable, count):
        new[start] = random.choice([rest for rest in alternatives[start] if rest != old[start]])
        if type != "module" and random.random() < _SHARE_AFTER_APPLY:
            new[start] = re.sub(r'^(\[?)("[^"\\]*"|[A-Z]+\d)', rf"\1{_NEW_ID}", new[start])
    return Edit(type, old, new)


def _proof(type, start, old, new, **others):
    usual = {start: rests[0] for start, rests in ALTERNATIVES[type].items()}
    usual |= {f"{name} =": rest for name, rest in others.items()}
    return Edit(type, usual | {start: old}, usual | {start: new}, is_proof=True)


def _rule(protocol):
    return f'{{ from_port = 0; to_port = 0; protocol = "{protocol}"; self = true }}'


def _containers(rests):
    """One container for each letter, with what follows the colon added to it."""
    names, _, rest = rests.partition(":")
    written = (f'{{ name = "{name}", image = "a:1", memory = 64, {rest} }}' for name in names)
    return f"jsonencode([{', '.join(written)}])"


def _both_orders(name, field):
    elements = [f'{{ name = "{each}", {field} = "x" }}' for each in "AB"]
    return [f"a:{name} = [{', '.join(order)}]" for order in (elements, elements[::-1])]


_PORT = "a:portMappings = [{ containerPort = 80%s }]"
_CONTAINERS = [
    ("ab", "ba"),
    _both_orders("environment", "value"),
    _both_orders("secrets", "valueFrom"),
    *(("a", f"a:{rest}") for rest in ("essential = true", "essential = false", "links = []")),
    ("a", "a:user = null"),
    *((_PORT % "", _PORT % f', protocol = "{name}"') for name in ("tcp", "udp")),
    ('a:command = ["x", "y"]', 'a:command = ["y", "x"]'),
]
_PROTOCOLS = [("all", "-1"), ("icmp", "1"), ("tcp", "6"), ("udp", "17")]
_SUBNETS = '["subnet-1", "subnet-2"]'
_SWITCHES = [{"user_data_replace_on_change": rest} for rest in ("true", "false", _UNSET)]
_TENANCIES = [_UNSET, '"default"', '"dedicated"']

# For each row of `tfoverride.providers.supplement`, edits that show every side of it.
PROOFS = {
    **{
        f"{type}.{name}": [_proof(type, f"{name} =", _UNSET, rest) for rest in ("true", "false")]
        for type, name in [
            ("aws_efs_file_system", "encrypted"),
            ("aws_lb", "internal"),
            ("aws_s3_bucket", "object_lock_enabled"),
        ]
    },
    "aws_dynamodb_table.table_class": [
        _proof("aws_dynamodb_table", "table_class =", *pair)
        for rest in ('"STANDARD"', '"STANDARD_INFREQUENT_ACCESS"')
        for pair in ((_UNSET, rest), (rest, _UNSET))
    ],
    "aws_ecs_task_definition.container_definitions": [
        _proof("aws_ecs_task_definition", "container_definitions =", *map(_containers, pair))
        for pair in _CONTAINERS
    ],
    "aws_elasticache_cluster.node_type": [
        _proof("aws_elasticache_cluster", "node_type =", '"cache.a"', '"cache.b"', engine=engine)
        for engine in ('"redis"', '"memcached"')
    ],
    **{
        f"aws_instance.{name}": [
            _proof("aws_instance", f"{name} =", '"YQ=="', '"Yg=="', **switch)
            for switch in _SWITCHES
        ]
        for name in ("user_data", "user_data_base64")
    },
    "aws_lb.subnets": [
        _proof("aws_lb", "subnets =", _SUBNETS, new, load_balancer_type=type)
        for type in ('"network"', '"application"')
        for new in ('["subnet-1"]', '["subnet-1", "subnet-3"]', _SUBNETS.replace("]", ', "s"]'))
    ],
    **{
        f"{type}.protocol": [
            _proof(type, "protocol =", f'"{name}"', f'"{number}"') for name, number in _PROTOCOLS
        ]
        for type in ("aws_network_acl_rule", "aws_security_group_rule")
    },
    **{
        f"aws_security_group.{start}.protocol": [
            _proof("aws_security_group", start, _rule(name), _rule(number))
            for name, number in _PROTOCOLS
        ]
        for start in ("egress", "ingress")
    },
    "aws_secretsmanager_secret_version.secret_string": [
        _proof("aws_secretsmanager_secret_version", "secret_string =", '"one"', '"two"')
    ],
    "aws_vpc.instance_tenancy": [
        _proof("aws_vpc", "instance_tenancy =", old, new)
        for old in _TENANCIES
        for new in _TENANCIES
        if old != new
    ],
}

_VPC_INPUTS = {
    "source =": ['"./vpc"'],
    "name =": ['"main"', '"other"'],
    "cidr =": ['"10.0.0.0/16"', '"10.0.0.0/17"'],
    "azs =": ['["eu-west-1a", "eu-west-1b"]', '["eu-west-1a", "eu-west-1c"]'],
    "private_subnets =": [
        '["10.0.1.0/24", "10.0.2.0/24"]',
        '["10.0.1.0/24"]',
        '["10.0.3.0/24", "10.0.2.0/24"]',
    ],
    "public_subnets =": ['["10.0.11.0/24", "10.0.12.0/24"]', '["10.0.13.0/24", "10.0.12.0/24"]'],
    "database_subnets =": [_UNSET, '["10.0.21.0/24", "10.0.22.0/24"]'],
    "enable_nat_gateway =": ["true", _UNSET],
    "single_nat_gateway =": [_UNSET, "true"],
    "enable_vpn_gateway =": [_UNSET, "true"],
    "enable_dns_hostnames =": [_UNSET, "false"],
    "enable_dhcp_options =": [_UNSET, "true"],
    "instance_tenancy =": [_UNSET, '"dedicated"'],
    "map_public_ip_on_launch =": [_UNSET, "true"],
    "public_dedicated_network_acl =": [_UNSET, "true"],
    "nat_gateway_destination_cidr_block =": [_UNSET, '"10.8.0.0/16"'],
    "tags =": _TAGS,
}


def vpc_edits(seed, count):
    random = Random(seed)
    return [_random_edit(random, "module", _VPC_INPUTS) for _ in range(count)]
