"""The search that spares a module the parser may answer only what the parser would."""

import random

from tfoverride.roots.outline import has_surely_no_duplicates, quick_sources
from tfoverride.roots.parsed_outline import has_duplicates, parsed_sources

GAPS = [" ", "  ", "\t", " /* note */ ", " /* two\nlines */ "]
MARGINS = ["", "  ", "\t", "/* note */ ", "/* two\nlines */"]
FILLERS = [
    "",
    "  # }}\n",
    '  a{n} = "}}"\n',
    '  a{n} = "${{lookup({{ k = "}}" }}, "k")}}"\n',
    '  a{n} = {{\n    x = 1\n    alias = "x"\n  }}\n',
    '  a{n} = <<EOT\n}}\nresource "t" "z{n}" {{\nEOT\n',
    "  /*\n}}\nlocals {{\n  */\n",
    "  a{n} = [\n    data.t.x,\n    module\n  ]\n",
    "  a{n} = [for data in [] :\n    data\n  ]\n",
    "  data = {n}\n",
    '  a{n} = "${{join("#", [])}}"\n',
    '  a{n} = "$${{" # "}}" {{\n',
]
PREAMBLES = ["", "/**\n * Licence\n */\n", "/* a */ ", "/*/ a */", "/* a */ /* b */ "]
SOURCES = [
    '"./{}"',
    '"../{}"',
    '"example/{}/aws"',
    '("./{}")',
    '"\\u002e/{}"',
    '"${{"./{}"}}"',
    '".\\\\{}"',
]


class Writer:
    """Writes blocks from a few names, so that many collide, in every spelling."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.count = 0

    def mostly_first(self, choices):
        """One odd spelling in a module tests more than many, since any one may stop the search."""
        return self.pick(choices) if self.random.random() < 0.12 else choices[0]

    def label(self):
        name = self.mostly_first([self.pick("abc"), "\u00e9", "e\u0301"])
        return self.mostly_first([f'"{name}"', name, f'"\\u{ord(name[0]):04x}"'])

    def filler(self):
        self.count += 1
        return self.mostly_first(FILLERS).format(n=self.count)

    def argument(self, name, value):
        equals = f"{self.mostly_first(GAPS)}={self.mostly_first(GAPS)}"
        return f"{self.mostly_first(MARGINS)}{name}{equals}{value}\n"

    def block(self):
        kind = self.pick(["resource t", "variable", "output", "module", "provider", "locals"])
        words = kind.split() if kind == "locals" else [*kind.split(), self.label()]
        header = self.mostly_first(MARGINS) + "".join(
            word + self.mostly_first(GAPS) for word in words
        )
        argument = ""
        if kind == "module":
            argument = self.argument("source", self.mostly_first(SOURCES).format(self.pick("xy")))
        elif kind == "locals":
            argument = self.argument(self.pick(["x", "y", "z", "data"]), 1)
        elif kind == "provider":
            argument = self.pick(["", self.argument("alias", self.label())])
        if self.pick(range(5)) == 0:
            return f"{header}{{ {argument.strip()} }}\n"
        return f"{header}{{\n{self.filler()}{argument}{self.filler()}}}\n"

    def file(self):
        text = self.pick(["", "", "\ufeff"]) + self.mostly_first(PREAMBLES)
        text += "".join(self.block() for _ in range(2))
        return text.replace("\n", self.pick(["\n", "\n", "\r\n"])).encode()


def test_duplicates_are_ruled_out_only_if_the_parser_finds_none():
    ruled_out = duplicates = 0
    for seed in range(4000):
        writer = Writer(seed)
        files = {"a.tf": writer.file(), "b.tf": writer.file()}
        found = has_duplicates(files)
        duplicates += found
        if has_surely_no_duplicates(files):
            ruled_out += 1
            assert not found, files
    assert ruled_out > 300 and duplicates > 300


def test_the_search_misses_no_source_that_the_parser_finds():
    with_sources = 0
    for seed in range(4000):
        data = Writer(seed).file()
        quick = quick_sources("a.tf", data)
        if quick is not None:
            with_sources += bool(quick)
            assert parsed_sources("a.tf", data) <= quick, data
    assert with_sources > 300


def test_ordinary_module_needs_no_parser():
    text = b"""
provider "aws" {}
provider "aws" {
  alias = "west"
}
locals {
  name = "${var.stage}-app"
  list = "${join(",", var.names)}"
  tags = {
    name = "app"
  }
}
module "net" {
  # source = "../old"
  data_source = var.source_name
  source = "../net"
}
"""
    assert quick_sources("main.tf", text) == {"../net"}
    assert has_surely_no_duplicates({"main.tf": text, "other.tf": b"/**\n * Licence\n */\n"})
