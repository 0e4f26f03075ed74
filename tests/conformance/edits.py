"""Seeded random modules at two revisions, with edits in their bases, overrides and variables."""

import json
from itertools import pairwise
from typing import NamedTuple

from tests.conformance.generate import Generator
from tests.conformance.spelling import Block, code, keyword

_TFVARS = "terraform.tfvars.json"
# Each of these is unknown in a first plan, so only a plan against a state tells them apart.
# Within a list they come to the same as long as the flags keep their defaults.
_UNKNOWNS = [
    [
        "terraform_data.source[0].id",
        "element(terraform_data.source[*].id, var.off ? 1 : 0)",
        "var.off ? terraform_data.source[1].id : terraform_data.source[0].id",
        "terraform_data.source[var.on ? 0 : 1].id",
        "element(terraform_data.source[*].id, 2)",
    ],
    ["terraform_data.source[1].id", "element(terraform_data.source[*].id, 1)"],
    ["terraform_data.source[0].output", 'var.on ? terraform_data.source[0].output : "no"'],
    ['terraform_data.source[0].id != ""', 'terraform_data.source[0].id != "" && var.on'],
    ['terraform_data.source[0].id == ""', 'var.off || terraform_data.source[0].id == ""'],
    ['[for part in split("/", terraform_data.source[0].id) : var.on]'],
    ["length(terraform_data.source[0].id)", "var.on ? length(terraform_data.source[0].id) : 0"],
    # The other arm makes the number a string.
    ['var.on ? length(terraform_data.source[0].id) : "none"'],
    [
        "merge({ id = terraform_data.source[0].id }, {})",
        "merge({ id = terraform_data.source[0].id }, var.off ? { a = 1 } : {})",
    ],
]


class Pair(NamedTuple):
    """The files of both revisions. One that `can_apply` has nothing but `terraform_data`."""

    old: dict
    new: dict
    providers: set
    uses_schema: bool
    can_apply: bool


def generate_pair(random, engine):
    root = _EditedModule(random, engine, uses_schema=random.random() < 0.4)
    old = root.module(is_root=True)
    text = "".join(old.values())
    for _ in range(random.randint(1, 4)):
        root.edit()
    new = root.all_files()
    text += "".join(new.values())
    is_inert = not any(word in text for word in ("provisioner", "backend", "encryption"))
    return Pair(old, new, root.providers, root.uses_schema, is_inert and not root.providers)


class _EditedModule(Generator):
    """A root module that can be edited once it is generated."""

    def root_blocks(self):
        super().root_blocks()
        self.spellings = self.pick(*_UNKNOWNS)
        self.bases += [
            Block(("variable", "on"), [("default", True)]),
            Block(("variable", "off"), [("default", False)]),
            Block(("resource", "terraform_data", "source"), [("count", 2), ("input", "s")]),
            Block(("resource", "terraform_data", "renamed"), [*self.repetition(), ("input", 1)]),
        ]
        self.declare(("resource", "terraform_data", "user"), self.user)

    def terraform_data(self, is_base, references):
        """With no provisioner, which would keep the module from being applied."""
        body = super().terraform_data(is_base, references)
        return [item for item in body if _name(item) != ("provisioner", "local-exec")]

    def user(self, is_base, references):
        spellings = self.spellings if self.chance(0.6) else self.pick(*_UNKNOWNS)
        return [("input", code(self.pick(*spellings)))]

    def all_files(self):
        files = self.spelt()
        if self.child:
            files |= {f"child/{name}": text for name, text in self.child.spelt().items()}
        if _TFVARS in self.extra_files:
            files[_TFVARS] = self.extra_files[_TFVARS]
        return files

    def edit(self):
        module = self.child if self.child and self.chance(0.4) else self
        edits_of_any_module = [_rewrite_base] * 4 + [_rewrite_override] * 2
        edits_of_any_module += [_add_override, _drop_override, _drop_override_file, _change_file]
        if self.chance(0.6):
            self.pick(*edits_of_any_module)(module)
        else:
            self.pick(
                self.set_input, self.add, self.respell, self.respell, self.rename, self.rename
            )()

    def set_input(self):
        given = json.loads(self.extra_files.get(_TFVARS, "{}"))
        header, body = self.pick(*(pair for pair in self.overridable if pair[0][0] == "variable"))
        given[header[1]] = dict(body(True)).get("default")
        given |= self.some(0.3, ("on", False), ("off", True))
        self.extra_files[_TFVARS] = json.dumps(given)

    def add(self):
        header = ("resource", "terraform_data", f"added{self.random.randrange(10**6)}")
        body = self.terraform_data(True, tuple(self.references))
        self.groups.setdefault("main", []).append(Block(header, body))

    def respell(self):
        for blocks, position in _places(self, ("resource", "terraform_data", "user")):
            blocks[position] = blocks[position]._replace(body=self.user(True, ()))

    def rename(self):
        """Give a resource another name or other keys, mostly with `moved` blocks, or delete it."""
        for blocks, position in _places(self, ("resource", "terraform_data", "renamed")):
            body = blocks.pop(position).body
            if self.chance(0.2):
                continue
            if self.chance(0.5):
                body = [*self.repetition(), ("input", self.pick(1, 2))]
            blocks.append(Block(("resource", "terraform_data", "final"), body))
            key = self.pick("", "", "", "[0]", '["x"]')
            names = ["renamed", *self.some(0.3, "between"), f"final{key}"]
            for start, end in self.some(0.9, *pairwise(names)):
                ends = [("from", start), ("to", end)]
                ends = [(name, keyword(f"terraform_data.{text}")) for name, text in ends]
                blocks.append(Block(("moved",), ends))


def _is_override(stem):
    return stem.endswith("override")


def _name(item):
    return item.header if isinstance(item, Block) else item[0]


def _places(module, header):
    """Each list that holds a block with this header, and the position there."""
    return [
        (blocks, position)
        for blocks in module.groups.values()
        for position, block in enumerate(blocks)
        if block.header == header
    ]


def _rewrite(module, is_base):
    """Draw a block's body again, and take one setting from it. That may add or remove one."""
    header, body = module.pick(*module.overridable)
    fresh = body(is_base)
    for stem, blocks in module.groups.items():
        if _is_override(stem) == is_base:
            continue
        for position, block in enumerate(blocks):
            names = list(dict.fromkeys(map(_name, block.body + fresh)))
            is_other_local = header == ("locals",) and len(names) > 1
            if block.header == header and names and not is_other_local:
                name = module.pick(*names)
                kept = [item for item in block.body if _name(item) != name]
                drawn = [item for item in fresh if _name(item) == name]
                blocks[position] = Block(header, kept + drawn)
                return


def _rewrite_base(module):
    _rewrite(module, is_base=True)


def _rewrite_override(module):
    _rewrite(module, is_base=False)


def _add_override(module):
    header, body = module.pick(*module.overridable)
    stem = module.pick("override", "a_override", "new_override")
    module.groups.setdefault(stem, []).append(Block(header, body(False)))


def _drop_override(module):
    for stem, blocks in module.groups.items():
        if _is_override(stem) and blocks:
            blocks.pop(module.random.randrange(len(blocks)))
            return


def _drop_override_file(module):
    if stems := list(filter(_is_override, module.groups)):
        del module.groups[module.pick(*stems)]


def _change_file(module):
    blocks = module.pick(*(each for stem, each in module.groups.items() if not _is_override(stem)))
    if blocks:
        block = blocks.pop(module.random.randrange(len(blocks)))
        module.groups.setdefault("elsewhere", []).append(block)
