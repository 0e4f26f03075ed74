"""What is secret in one configuration: all that names, flags, providers and flows say together."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.module.address import Address
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import parse_config
from tfoverride.secrets.arguments import VALUE_SETTING, JudgedArgument, SettingKey
from tfoverride.secrets.expressions import SecretPart, is_switch, secret_parts, written_out
from tfoverride.secrets.flows import Flows
from tfoverride.secrets.names import VALUE_KEYS, Secrecy, may_name_a_secret
from tfoverride.secrets.paths import WHOLE, Path, origins
from tfoverride.secrets.rules import NO_SCHEMA, Rules
from tfoverride.secrets.strings import secrets_in_strings
from tfoverride.source import Source
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Item, arguments_in
from tfoverride.syntax.walk import is_constant, walk

# A shorter string, such as a separator, is too likely to be the same by chance.
_SHORTEST_SHARED_LITERAL = 4


class Revision:
    """A root module as one workspace has it, with the files that give its variables values."""

    def __init__(self, project: Project, root: Merge) -> None:
        self.project = project
        self.root = root
        self.variable_files: Callable[[], Sequence[Source]] = list


class Verdict(NamedTuple):
    """What to mask in the value of one setting.

    `rules` are for its keys, and `paths` lead to the parts that a secret takes. With
    `hides_switches`, even `true` or `null` is masked.
    """

    secrecy: Secrecy
    rules: Rules
    paths: Collection[Path]
    hides_switches: bool = False


class SecretSettings:
    """Answers for the first of `revisions`. What is secret in any of the others is secret too.

    `counterpart` answers for another of the same revisions. What holds for all is taken from it.
    """

    def __init__(self, revisions: Sequence[Revision], counterpart: SecretSettings | None) -> None:
        self._revisions = revisions
        self._counterpart = counterpart
        self._project = revisions[0].project
        # A variable is evaluated once for each instance of its module.
        self._computes_with_a_secret = cache(_computes_with_a_secret)

    @cached_property
    def _flows(self) -> Flows:
        if self._counterpart:
            return self._counterpart._flows
        flows = Flows(shares_revisions=len(self._revisions) > 1)
        flows.add([(revision.project, revision.root) for revision in self._revisions])
        return flows

    def verdict(self, merge: Merge, target: Target, name: str, is_structure: bool) -> Verdict:
        """For the setting `name`, which is dotted inside nested blocks."""
        module = self._flows.module(self._project, merge)
        address = target.address
        paths = self._flows.secret_paths(SettingKey(merge.directory, address, name))
        if address.type in VALUE_SETTING and name == VALUE_SETTING[address.type]:
            if self._flows.is_declared(merge.directory, address):
                return Verdict(Secrecy.DECLARED, NO_SCHEMA, paths, hides_switches=True)
            if address.type == "variable" and self._computes_with_a_secret(target):
                return Verdict(Secrecy.LIKELY, NO_SCHEMA, paths)
            secrecy = module.secrecy_of_value(address)
            return Verdict(secrecy, NO_SCHEMA.inside(name, secrecy is Secrecy.WEAK), paths)
        rules = module.rules(address)
        *parents, last = name.split(".")
        for parent in parents:
            secrecy = rules.secrecy(parent, is_structure=True)
            if secrecy is Secrecy.DECLARED:
                return Verdict(secrecy, NO_SCHEMA, paths)
            rules = rules.inside(parent, is_weak_guess=bool(secrecy))
        label = module.label(target) if name in VALUE_KEYS else Secrecy.NONE
        secrecy = rules.secrecy(last, is_structure, label)
        return Verdict(secrecy, rules.inside(last, secrecy is Secrecy.WEAK), paths)

    def parts(self, merge: Merge, item: Item) -> Iterator[tuple[Argument, SecretPart]]:
        """The secret expressions of a top-level item. An argument is one of a variable file."""
        for judged in self._arguments(merge, item):
            for part in self._parts_of(judged):
                yield judged.argument, part

    def secret_names(self, merge: Merge) -> set[str]:
        """The variables, locals and outputs that are declared secret, or that feed a secret."""
        self._flows.module(self._project, merge)
        return self._flows.secret_names(merge.directory)

    @cached_property
    def generated_secrets(self) -> frozenset[str]:
        """The secrets that Terragrunt writes into generated files, perhaps inside other text."""
        found = set()
        for revision in self._revisions:
            for file in revision.root.module.files:
                if generated := file.source.generated:
                    found |= {file.source.text[start:end] for start, end in generated.secrets}
        return frozenset(found)

    @cached_property
    def shared_literals(self) -> frozenset[str]:
        """The strings that any revision writes out as a secret. With one revision, none."""
        if len(self._revisions) == 1:
            return frozenset()
        if self._counterpart:
            return self._counterpart.shared_literals
        found: set[str] = set()
        for module in self._flows.modules:
            for block in module.blocks:
                found.update(self._literals(module.merge, block))
        for revision in self._revisions:
            for source in revision.variable_files():
                items, _ = parse_config(source, VARIABLE_FILE)
                for item in items:
                    if Address("variable", (item.name,)) in revision.root.targets:
                        found.update(self._literals(revision.root, item))
        return frozenset(text for text in found if len(text) >= _SHORTEST_SHARED_LITERAL)

    def _literals(self, merge: Merge, item: Item) -> Iterator[str]:
        for _, part in self.parts(merge, item):
            if part.secrecy >= Secrecy.LIKELY:
                for written in written_out(part):
                    yield from _whole_strings(written)
        for argument in arguments_in([item]):
            yield from (secret.text for secret in secrets_in_strings(argument.expr))

    def _arguments(self, merge: Merge, item: Item) -> Iterator[JudgedArgument]:
        module = self._flows.module(self._project, merge)
        if isinstance(item, Argument):
            address = Address("variable", (item.name,))
            # Nothing says that the value for a variable which is not declared is safe to show.
            secrecy = Secrecy.LIKELY
            if address in merge.targets:
                secrecy = module.secrecy_of_value(address)
            key = SettingKey(merge.directory, address, "default")
            yield JudgedArgument(key, item, secrecy, NO_SCHEMA)
        elif item.type in merge.module.grammar.blocks:
            yield from module.in_block(item)
        else:
            key = SettingKey(merge.directory, Address(item.type), "")
            for argument in arguments_in(item.body):
                yield JudgedArgument(key, argument, Secrecy.LIKELY, NO_SCHEMA)

    def _parts_of(self, judged: JudgedArgument) -> Iterator[SecretPart]:
        key = judged.key
        expr = judged.argument.expr
        is_value = key.name == VALUE_SETTING.get(key.address.type)
        if is_value and self._flows.is_declared(key.directory, key.address):
            yield SecretPart(expr, Secrecy.DECLARED)
            return
        if judged.secrecy and not is_switch(expr):
            yield SecretPart(expr, judged.secrecy)
        for path in self._flows.secret_paths(key):
            for origin, rest in origins(expr, path):
                if rest == WHOLE and not is_switch(origin):
                    yield SecretPart(origin, Secrecy.LIKELY)
        yield from secret_parts(expr, judged.rules)


def _whole_strings(written: tree.Expr) -> Iterator[str]:
    """A piece of a template is seldom a secret by itself, and so is left out."""
    if is_constant(written):
        for node in walk(written):
            if isinstance(node, tree.Literal) and isinstance(node.value, str):
                yield node.value


def _computes_with_a_secret(variable: Target) -> bool:
    """Whether a default is such as `[for v in { password = "..." } : v]`.

    The merge evaluates defaults, and sets no marks. Plain data keeps its keys, so that its secrets
    are found in the value, but a loop or an index loses them.
    """
    for block in variable.bases + variable.overrides:
        default = block.argument("default")
        if default and _picks_from_a_secret(default.expr):
            return True
    return False


def _picks_from_a_secret(expr: tree.Expr) -> bool:
    if isinstance(expr, tree.Literal) or not may_name_a_secret(expr.span.text):
        return False
    picks = any(isinstance(node, tree.For | tree.GetAttr | tree.Index) for node in walk(expr))
    return picks and any(secret_parts(expr))
