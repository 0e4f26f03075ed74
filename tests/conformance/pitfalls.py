"""Parts of random modules whose overrides break a rule of the engines, or only just keep it."""

from typing import NamedTuple

from tests.conformance.spelling import Block, code, json_file, keyword, native_file

_DATA = ("resource", "terraform_data", "pitfall")
_NULL = ("resource", "null_resource", "pitfall")
_CALL = ("module", "pitfall")
_SOURCE = ("source", "./pitfall")
_EAST = Block(("provider", "null"), [("alias", "east")])


class Pitfall(NamedTuple):
    base: list
    override: list
    child: tuple = ()
    providers: tuple = ()


def pitfall(random):
    """The files of one, in either syntax, and the providers that they need."""
    kinds = [_alias, _passed_alias, _own_provider, _provider_name, _pin, _provisioner, _attribute]
    chosen = random.choice(kinds)(random.choice)
    groups = {
        "pitfall": chosen.base,
        "pitfall_override": chosen.override,
        "pitfall/main": chosen.child,
    }
    files = {}
    for stem, blocks in groups.items():
        if blocks and random.random() < 0.35:
            files[f"{stem}.tf.json"] = json_file(blocks, random)
        elif blocks:
            files[f"{stem}.tf"] = native_file(blocks, random)
    return files, set(chosen.providers)


def _requires(name, **entry):
    return Block(("terraform",), [Block(("required_providers",), [(name, entry)])])


def _passes(in_child, in_caller):
    return ("providers", {keyword(in_child): keyword(in_caller)})


def _alias(pick):
    override = Block(_NULL, [("provider", keyword(pick(["null.east", "null.west"])))])
    return Pitfall([_EAST, Block(_NULL, [])], [override], providers=("null",))


def _passed_alias(pick):
    base = Block(_CALL, [_SOURCE, _passes("null.a", "null.east")])
    passed = _passes(pick(["null.a", "null.a", "null"]), pick(["null.east", "null", "null.west"]))
    child = _requires("null", configuration_aliases=[keyword("null.a")])
    return Pitfall([_EAST, base], [Block(_CALL, [passed])], (child,), ("null",))


def _own_provider(pick):
    settings = pick([[], [Block(("proxy",), [("from_env", True)])]])
    override = Block(_CALL, [pick([_passes("tls", "tls"), ("count", 1)])])
    child = (_requires("tls", source="hashicorp/tls"), Block(("provider", "tls"), settings))
    return Pitfall([Block(_CALL, [_SOURCE])], [override], child, ("tls",))


def _provider_name(pick):
    override = Block(("provider", pick(["null", "null.east", "Null"])), [])
    return Pitfall([_EAST], [override], providers=("null",))


def _pin(pick):
    override = _requires("null", version=pick(["< 2.0", "~> 1.0", ">= 1.0", "!= 2.0.0"]))
    child = _requires("null", version=">= 2.0")
    return Pitfall([Block(_CALL, [_SOURCE])], [override], (child,), ("null",))


def _provisioner(pick):
    host = Block(("connection",), [("host", "host.invalid")])
    command = ("command", "echo a")
    base = Block(_DATA, [host, Block(("provisioner", "local-exec"), [command])])
    choices = [
        Block(("provisioner", "local-exec"), [pick([command, ("working_dir", ".")])]),
        Block(("provisioner", "file"), [("content", "a"), *pick([[], [("destination", "b")]])]),
        Block(("connection",), [pick([*host.body, ("user", "root")])]),
    ]
    return Pitfall([base], [Block(_DATA, [pick(choices)])])


def _attribute(pick):
    type = keyword("object({ a = string, l = list(object({ b = string })) })")
    variable = Block(("variable", "typed"), [("type", type), ("default", None)])
    reads = ["var.typed.a", "var.typed.z", "var.typed.l[0].z", "var.typed.l[*].z"]
    read = pick(["%s", "%s", "try(%s, 1)", "var.typed == null ? null : %s"]) % pick(reads)
    return Pitfall(
        [variable, Block(_DATA, [("count", 0)])], [Block(_DATA, [("input", code(read))])]
    )
