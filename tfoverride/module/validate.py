"""What an engine refuses in one file, before any merge.

The engines gain syntax faster than tfoverride is released, and a false error gets it removed. So a
name that the grammar lacks counts as a mistake only if we can say what the mistake is.
"""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from tfoverride.diagnostics import Diagnostic, Label, error
from tfoverride.engines import NEWER_ENGINE_HINT, Engine
from tfoverride.module.argument_kinds import CODE, check_argument
from tfoverride.module.grammar import ESCAPE, GRAMMARS, ArgumentKind, BlockSchema
from tfoverride.module.json_syntax import may_be_blocks
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.scanner import name_end
from tfoverride.wording import count, did_you_mean, is_misspelt

_NAMED = ("resource", "data", "ephemeral", "action", "module", "variable", "output", "check")
_META_ARGUMENTS = ("count", "for_each", "provider", "providers", "depends_on", "source", "version")
_RESERVED_VARIABLES = (*_META_ARGUMENTS, "lifecycle", "locals", ESCAPE)
# Letters beyond ASCII follow the rules of host names, which are left to the engines.
_INVALID_PROVIDER_NAME = r"[^a-z0-9\x80-\U0010ffff-]|--|^-|-$|^$"


class ItemError(NamedTuple):
    """An error, with the argument or block that the engine refuses for it."""

    item: Item
    diagnostic: Diagnostic


class UnknownItem(NamedTuple):
    """An argument or block of an ordinary file that only a newer engine could accept.

    `path` has the types of the blocks around it.
    """

    item: Item
    path: tuple[str, ...]


def check_file(
    items: Sequence[Item], engine: Engine, is_override: bool
) -> tuple[tuple[ItemError, ...], tuple[UnknownItem, ...]]:
    checker = _Checker(engine, is_override)
    checker.check_body(items, GRAMMARS[engine], path=())
    for item in items:
        if isinstance(item, Block):
            checker.check_top_level(item)
    return tuple(checker.errors), tuple(checker.unknown)


def missing_argument(block: Block, name: str) -> Diagnostic:
    subject = " ".join([block.type, *(f'"{label}"' for label in block.labels)])
    message = f"Missing required argument: `{subject}` has no `{name}`"
    return error(CODE, message, block.header, help=f"set `{name}`")


def unsupported(item: Item, where: str, help: str) -> Diagnostic:
    summary = "Unsupported argument" if isinstance(item, Argument) else "Unsupported block type"
    message = f"{summary}: `{item.name}` is not expected {where}"
    return error(_code_of(item), message, item.header, help=help)


def describe_place(path: tuple[str, ...]) -> str:
    return f"in `{path[-1]}`" if path else "at the top level of a file"


class _Checker:
    """Walks the blocks of one file beside the grammar. A path has the types of the open blocks."""

    def __init__(self, engine: Engine, is_override: bool) -> None:
        self.errors: list[ItemError] = []
        self.unknown: list[UnknownItem] = []
        self._engine = engine
        self._is_override = is_override

    def _refuse(self, item: Item, message: str, help: str, *also: Label) -> None:
        diagnostic = error(_code_of(item), message, item.header, *also, help=help)
        self.errors.append(ItemError(item, diagnostic))

    def check_body(
        self, items: Sequence[Item], grammar: BlockSchema, path: tuple[str, ...]
    ) -> None:
        first_of: dict[str, Block] = {}
        for item in items:
            if isinstance(item, Argument):
                self._check_argument(item, grammar, path)
                continue
            inner = grammar.blocks.get(item.type)
            if inner is None:
                self._check_unlisted(item, grammar.refused_blocks.get(item.type), grammar, path)
            elif len(item.labels) != inner.labels:
                summary = "Missing name" if len(item.labels) < inner.labels else "Extraneous label"
                help = f"a `{item.type}` block takes {count(inner.labels, 'label')}"
                self._refuse(item, f"{summary} for {item.type}", help)
            elif not item.is_empty_json:
                if inner.once and (first := first_of.setdefault(item.type, item)) is not item:
                    name = "escaping" if item.type == ESCAPE else item.type
                    also = Label(first.header, "the first one")
                    self._refuse(item, f"Duplicate {name} block", "join the two", also)
                self._check_block(item, inner, path)

    def _check_argument(
        self, argument: Argument, grammar: BlockSchema, path: tuple[str, ...]
    ) -> None:
        kind = grammar.arguments.get(argument.name)
        if grammar.rest is ArgumentKind.REQUIREMENT:
            kind = grammar.rest
        if kind is None:
            refusal = grammar.refused_arguments.get(argument.name)
            if refusal or grammar.rest is None:
                self._check_unlisted(argument, refusal, grammar, path)
        elif kind is not ArgumentKind.EXPRESSION and (problem := check_argument(argument, kind)):
            self.errors.append(ItemError(argument, problem))

    def _check_block(self, block: Block, grammar: BlockSchema, path: tuple[str, ...]) -> None:
        # An override may leave out what is required of a top-level block; the merge checks it.
        if path or block.type not in _NAMED:
            for name in grammar.required:
                if not block.argument(name):
                    self.errors.append(ItemError(block, missing_argument(block, name)))
        for item in block.body if block.type in ("locals", "required_providers") else ():
            if isinstance(item, Block):
                message = f'Unexpected "{item.type}" block: `{block.type}` holds only arguments'
                help = f"write `{item.type} = {{ ... }}`, or close the `{block.type}` block above"
                self._refuse(item, message, help)
        self.check_body(block.body, grammar, (*path, block.type))

    def _check_unlisted(
        self, item: Item, refusal: str | None, grammar: BlockSchema, path: tuple[str, ...]
    ) -> None:
        """`refusal` has the engine's words, if it rejects this very name."""
        if refusal:
            message = f"{refusal}: `{item.name}` is not allowed {describe_place(path)}"
            self._refuse(item, message, "remove it, or check the `--engine`")
            return
        if grammar.rest:
            return
        help = _mistake_in(item, path, self._engine)
        if help is None and self._is_override:
            # We could not tell how it merges, so any preview of it would be a guess.
            help = f"{NEWER_ENGINE_HINT}; otherwise, "
            help += did_you_mean(item.name, grammar.names, "check the name")
        if help:
            self.errors.append(ItemError(item, unsupported(item, describe_place(path), help)))
        else:
            self.unknown.append(UnknownItem(item, path))

    def check_top_level(self, block: Block) -> None:
        """What the grammar does not say: which names are valid, and what may not be combined."""
        if block.type in _NAMED and block.type in GRAMMARS[self._engine].blocks:
            self._check_labels(block)
            if block.type not in ("variable", "output"):
                self._check_combinations(block)
        elif self._is_override and block.type == "provider" and block.labels:
            self._check_provider_name(block.labels[0], block)
        elif self._is_override and block.type == "terraform":
            for requirements in block.blocks("required_providers"):
                for entry in requirements.body:
                    self._check_provider_name(entry.name, entry)

    def _check_labels(self, block: Block) -> None:
        for label in block.labels:
            if block.type == "variable" and label in _RESERVED_VARIABLES:
                help = "choose another name; a `module` block uses this one itself"
            # Python's test is much quicker, and settles every name that has no `-`.
            elif label.isidentifier() or (label and name_end(label, 0) == len(label)):
                continue
            else:
                help = "start with a letter or `_`, then use letters, digits, `_` and `-`"
            self._refuse(block, f"Invalid {block.type} name", help)

    def _check_combinations(self, block: Block) -> None:
        found = [block.argument("count"), block.argument("for_each")]
        found += [lifecycle.argument("enabled") for lifecycle in block.blocks("lifecycle")]
        for first, other in pairwise(filter(None, found)):
            message = f'Invalid combination of "{first.name}" and "{other.name}"'
            self._refuse(other, message, "keep one of the two", Label(first.header, "also set"))
        for escape in block.blocks(ESCAPE):
            outside = {item.name: item for item in block.body if isinstance(item, Argument)}
            for item in escape.body:
                twin = outside.get(item.name)
                if twin and isinstance(item, Argument) and item.name not in _META_ARGUMENTS:
                    message = f"Duplicate argument: `{item.name}` is also set outside `_`"
                    also = Label(twin.header, "set here")
                    self._refuse(item, message, "remove one of the two", also)

    def _check_provider_name(self, name: str, item: Item) -> None:
        if not re.search(_INVALID_PROVIDER_NAME, name):
            return
        help = "use lower-case letters, digits and single dashes"
        if "." in name:
            provider, _, alias = name.partition(".")
            help = f'name the provider `{provider}`, and give `alias = "{alias}"` inside its block'
            if item.source.is_json:
                help += "; in JSON, a provider's blocks are a list under that one name"
        self._refuse(item, f"Invalid provider local name: `{name}`", help)


def _code_of(item: Item) -> str:
    return CODE if isinstance(item, Argument) else "invalid-block"


def spelling_help(item: Item, arguments: Collection[str], blocks: Collection[str]) -> str | None:
    """The help for a block that is written as an argument, or the reverse."""
    name = item.name
    if isinstance(item, Argument) and name in blocks:
        return f"it is a block: write `{name} {{ ... }}`"
    if isinstance(item, Block) and name in arguments:
        return f"it is an argument: write `{name} = ...`"
    return None


def _mistake_in(item: Item, path: tuple[str, ...], engine: Engine) -> str | None:
    """Help for an item that `engine` does not have inside the blocks of `path`.

    None if nothing shows it to be a mistake, so that a newer engine may accept it.
    """
    grammars = {each: found for each in GRAMMARS if (found := _grammar_at(path, each))}
    own = grammars[engine]
    if help := spelling_help(item, own.arguments, own.blocks):
        return help
    for other, grammar in grammars.items():
        if item.name in grammar.names:
            return f"only {other.title} has it; if you use that, pass `--engine {other.name}`"
    if is_misspelt(item.name, (name for grammar in grammars.values() for name in grammar.names)):
        return did_you_mean(item.name, own.names, "check the spelling, and the `--engine`")
    # In JSON, a key that the grammar does not list is read as an argument.
    if isinstance(item, Block) or may_be_blocks(item):
        return _where_it_belongs(item.name, GRAMMARS[engine])
    if not path:
        return "a file holds only blocks; put it in one, or in a `.tfvars` file"
    return None


def _grammar_at(path: tuple[str, ...], engine: Engine) -> BlockSchema | None:
    grammar = GRAMMARS[engine]
    for type in path:
        if type not in grammar.blocks:
            return None
        grammar = grammar.blocks[type]
    return grammar


def _where_it_belongs(type: str, file: BlockSchema) -> str | None:
    """A well-known block in the wrong place most often means a brace too many or too few."""
    if type in file.blocks:
        return "it belongs at the top level of a file; check the braces above"
    for parent in ("terraform", "resource", "variable"):
        if type in file.blocks[parent].blocks:
            return f"it belongs inside a `{parent}` block; check the braces above"
    return None
