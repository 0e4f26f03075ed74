"""Seeded random modules with stacked overrides. They can be planned with no network."""

import json
from functools import partial
from typing import NamedTuple

from tests.conformance import expressions
from tests.conformance.pitfalls import pitfall
from tests.conformance.spelling import Block, code, json_file, keyword, native_file

# The arguments that are generated for each resource type, with those of its nested blocks.
ARGUMENTS = {
    "terraform_data": {"input": (), "triggers_replace": ()},
    "null_resource": {"triggers": ()},
    "cloudinit_config": {"part": ("content", "filename")},
}
_OVERRIDE_STEMS = ["override", "a_override", "Z_override", "10_override", "9_override"]


class Module(NamedTuple):
    """One that `can_apply` has nothing but `terraform_data`, so that applying it does nothing."""

    files: dict
    providers: set
    uses_schema: bool
    can_apply: bool


def generate(random, engine, with_pitfalls=True):
    uses_schema = random.random() < 0.4
    root = Generator(random, engine, uses_schema)
    files = root.module(is_root=True)
    if with_pitfalls and random.random() < 0.3:
        more_files, providers = pitfall(random)
        files |= more_files
        root.providers |= providers
    text = "".join(files.values())
    is_inert = not any(word in text for word in ("provisioner", "backend", "encryption"))
    can_apply = is_inert and not root.providers and "lifecycle" in text
    return Module(files, root.providers, uses_schema, can_apply)


class Generator:
    """Each kind of block is a function from `is_base` to a body, which is called once per layer."""

    def __init__(self, random, engine, uses_schema):
        self.random = random
        self.engine = engine
        self.uses_schema = uses_schema
        self.providers = set()
        self.references = []
        self.bases = []
        self.overridable = []
        self.extra_files = {}
        # The blocks of each file, by its name without a suffix.
        self.groups = {}
        self.child = None

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, probability, *items):
        return [item for item in items if self.chance(probability)]

    def pick(self, *choices):
        return self.random.choice(choices)

    def value(self, references):
        return expressions.anything(self.random, references)

    def declare(self, header, body, has_base=True):
        body = partial(body, references=tuple(self.references))
        self.bases += [Block(header, body(True))] if has_base else []
        self.overridable.append((header, body))

    def module(self, is_root):
        given = {}
        for name in ("v1", "v2", "v3")[: self.random.randint(1, 3) if is_root else 1]:
            family = self.random.choice(expressions.FAMILIES)
            is_given = is_root and self.chance(0.35)
            given |= {name: self.random.choice(family[1])} if is_given else {}
            self.declare(("variable", name), partial(self.variable, family, is_given))
            self.references.append(f"var.{name}")
        for name in ("l1", "l2")[: self.random.randint(0, 2)]:
            self.declare(("locals",), lambda _, references, n=name: [(n, self.value(references))])
            self.references.append(f"local.{name}")
        for name in ("a", "b")[: self.random.randint(1, 1 + is_root)]:
            self.declare(("resource", "terraform_data", name), self.terraform_data)
        if is_root:
            self.root_blocks()
        everything = [code(reference) for reference in self.references]
        self.bases.append(Block(("output", "all"), [("value", everything), ("sensitive", True)]))
        self.declare(("output", "o"), self.output)
        if given:
            self.extra_files["terraform.tfvars.json"] = json.dumps(given)
        return self.files() | self.extra_files

    def root_blocks(self):
        if self.chance(0.2):
            self.providers.add("cloudinit")
            header = (self.pick("resource", "resource", "data"), "cloudinit_config", "c")
            self.declare(header, self.cloudinit)
            if header[0] == "data" and self.chance(0.5):
                holds = [("condition", code("data.cloudinit_config.c.id != null"))]
                holds.append(("error_message", "No."))
                self.bases.append(
                    Block(("check", "k"), [self.bases.pop(), Block(("assert",), holds)])
                )
        if self.chance(0.2):
            child = Generator(self.random, self.engine, self.uses_schema)
            self.child = child
            files = child.module(is_root=False)
            self.extra_files |= {f"child/{name}": text for name, text in files.items()}
            self.declare(("module", "m"), partial(self.call, child.family))
            self.references.append("module.m")
        if self.chance(0.2):
            self.declare(("terraform",), self.settings, has_base=self.chance(0.7))
        if self.chance(0.1):
            self.pick(self.aliased_provider, self.proxy, self.ephemeral, self.action)()

    def variable(self, family, is_given, is_base, references):
        types, values = self.family = family
        body = self.some(0.8 if is_base else 0.5, ("type", keyword(self.pick(*types))))
        body += self.some(1 if is_base and not is_given else 0.5, ("default", self.pick(*values)))
        body += self.some(0.1, ("description", self.pick("", "Text.")))
        return body + self.some(0.04, *((n, self.chance(0.5)) for n in ("sensitive", "nullable")))

    def repetition(self):
        for_each = self.pick(code('toset(["x", "y"])'), {"x": 1, "z": 2}, {})
        return self.some(
            0.25, self.pick(("count", self.pick(0, 1, 2, "2")), ("for_each", for_each))
        )

    def terraform_data(self, is_base, references):
        body = self.repetition()
        if body and self.chance(0.3):
            references = [*references, "count.index" if body[0][0] == "count" else "each.key"]
        arguments = [(name, self.value(references)) for name in ARGUMENTS["terraform_data"]]
        arguments = self.some(0.6, *arguments)
        body += [Block(("_",), arguments)] if self.chance(0.1) else arguments
        body += self.some(0.3, Block(("lifecycle",), self.lifecycle()))
        for _ in range(self.pick(0, 0, 0, 0, 0, 0, 0, 1, 2)):
            settings = [("command", self.pick("echo a", "echo b"))]
            settings += self.some(0.3, ("environment", {"A": "1"}), ("when", keyword("destroy")))
            body.append(Block(("provisioner", "local-exec"), settings))
        body += self.some(0.03, Block(("connection",), [("host", "host.invalid")]))
        return body + ([] if is_base else self.some(0.04, ("depends_on", []), ("inputs", 1)))

    def lifecycle(self):
        ignored = self.pick([], keyword("all"), [keyword("input")], [keyword("triggers_replace")])
        body = self.some(
            0.5, ("ignore_changes", ignored), ("create_before_destroy", self.chance(0.6))
        )
        body += self.some(0.2, ("prevent_destroy", self.chance(0.4)))
        return body + self.some(0.1 * (self.engine == "opentofu"), ("enabled", self.chance(0.5)))

    def cloudinit(self, is_base, references):
        def part(references):
            content = expressions.text(self.random, references)
            return [("content", content), *self.some(0.4, ("filename", "a.sh"))]

        body = []
        for _ in range(self.random.randint(is_base, 3)):
            if self.chance(0.65):
                body.append(Block(("part",), part(references)))
                continue
            name = self.pick("part", "part", "it")
            loop = [("for_each", self.pick(["x", "y"], {"k": 1}, code('toset(["b", "a"])')))]
            loop += [("iterator", keyword(name))] * (name != "part")
            content = Block(("content",), part([f"{name}.key", f"{name}.value"]))
            body.append(Block(("dynamic", "part"), [*loop, content]))
        is_misspelt = self.uses_schema and not is_base and self.chance(0.15)
        return body + [self.pick(("gzpi", True), Block(("prat",), []))] * is_misspelt

    def call(self, family, is_base, references):
        body = [("source", "./child")] if is_base or self.chance(0.1) else []
        body += self.repetition() + self.some(0.6, ("v1", self.pick(*family[1])))
        return body + ([] if is_base else self.some(0.1, ("providers", {}), ("v9", 1)))

    def output(self, is_base, references):
        body = self.some(1 if is_base else 0.7, ("value", self.value(references)))
        body += self.some(0.3, ("description", self.pick("", "Text.", "Other.")))
        # What a module call gives holds its sensitive output.
        is_secret = is_base and "module.m" in references
        return body + self.some(is_secret or 0.2, ("sensitive", is_secret or self.chance(0.7)))

    def settings(self, is_base, references):
        body = self.some(0.5, ("required_version", self.pick(">= 1.0", ">= 1.2, < 9.0")))
        body += self.some(
            0.3, Block(("backend", "local"), self.some(0.7, ("path", self.pick("a", "b"))))
        )
        if self.chance(0.2):
            self.providers.add("null")
            entry = dict(self.some(0.7, ("source", "hashicorp/null"), ("version", ">= 1.0")))
            body.append(Block(("required_providers",), [("null", entry)]))
        if self.engine == "opentofu" and self.chance(0.3):
            name = self.pick("one", "two")
            state = Block(("state",), [("method", keyword(f"method.unencrypted.{name}"))])
            method = Block(("method", "unencrypted", name), [])
            body.append(Block(("encryption",), [method, *self.some(0.7, state)]))
        return body

    def aliased_provider(self):
        def resource(is_base, references):
            triggers = {self.pick("a", "b"): expressions.text(self.random, references)}
            provider = keyword(self.pick("null", "null.other"))
            return self.some(0.6, ("provider", provider), ("triggers", triggers))

        self.providers.add("null")
        self.declare(("provider", "null"), lambda _, references: [("alias", "other")])
        self.declare(("resource", "null_resource", "n"), resource)

    def proxy(self):
        def body(is_base, references):
            return self.some(0.8, Block(("proxy",), [("from_env", self.chance(0.5))]))

        self.providers.add("tls")
        self.declare(("provider", "tls"), body, has_base=self.chance(0.5))

    def ephemeral(self):
        self.providers.add("random")
        header = ("ephemeral", "random_password", "p")
        self.declare(header, lambda _, references: [("length", self.pick(8, 20))])
        holds = [("condition", code("length(ephemeral.random_password.p.result) == 8"))]
        assertion = Block(("assert",), [*holds, ("error_message", "Overridden.")])
        self.bases.append(Block(("check", "length"), [assertion]))

    def action(self):
        def body(is_base, references):
            config = self.some(is_base or 0.3, ("command", self.pick("echo", "true")))
            return [
                Block(("config",), config + self.some(0.7, ("arguments", [self.pick("a", "b")])))
            ]

        if self.engine == "terraform":
            self.providers.add("local")
            self.declare(("action", "local_command", "say"), body)
            trigger = [("events", [keyword("after_create")])]
            trigger.append(("actions", [keyword("action.local_command.say")]))
            lifecycle = Block(("lifecycle",), [Block(("action_trigger",), trigger)])
            self.bases.append(Block(("resource", "terraform_data", "acts"), [lifecycle]))

    def fault(self):
        """A block that an override file may not hold, or that only one engine takes."""
        resource = ("resource", "terraform_data", "a")
        condition = [("condition", code("var.v1 != 1")), ("error_message", "No.")]
        gone = ("from", keyword("terraform_data.gone"))
        return self.pick(
            Block(("resource", "terraform_data", "missing"), []),
            Block(("variable", "missing"), []),
            Block(("locals",), [("missing", 1)]),
            Block(("provider", "terraform"), [("alias", "missing")]),
            Block(resource, [("depends_on", [keyword("var.v1")])]),
            Block(resource, [("count", self.pick(None, -1))]),
            Block(resource, [("input", code(self.pick("var.missing", "each.key", '1 + "a"')))]),
            Block(resource, [Block(("lifecycle",), [Block(("precondition",), condition)])]),
            Block(("variable", "v1"), [Block(("validation",), condition)]),
            Block(("variable", "v1"), [("defualt", 1)]),
            Block(("moved",), [gone, ("to", keyword("terraform_data.a"))]),
            Block(("removed",), [gone]),
            Block(("check", "extra"), [Block(("assert",), condition)]),
        )

    def files(self):
        groups = self.groups
        for block in self.bases:
            groups.setdefault(self.pick("main", "main", "other"), []).append(block)
        stems = self.random.sample(_OVERRIDE_STEMS, self.random.randint(1, 3))
        for stem in stems:
            chosen = self.some(0.45, *self.overridable) + self.some(0.05, *self.overridable)
            groups[stem] = [Block(header, body(False)) for header, body in chosen]
        if self.chance(0.12):
            groups[self.pick(*stems)].append(self.fault())
        return self.spelt()

    def spelt(self):
        """The text of each file, in a syntax and a layout that are drawn anew each time."""
        files = {}
        for stem, blocks in self.groups.items():
            is_json = self.chance(0.35)
            suffix = ".json" * is_json
            text = (json_file if is_json else native_file)(blocks, self.random)
            if self.chance(0.08):
                # The twin that this engine does not read would be an error.
                unread, read = ("tf", "tofu") if self.engine == "opentofu" else ("tofu", "tf")
                files |= {f"{stem}.{unread}{suffix}": "{ not read", f"{stem}.{read}{suffix}": text}
            else:
                files[f"{stem}.tf{suffix}"] = text
        return files
