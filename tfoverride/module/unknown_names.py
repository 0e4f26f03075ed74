"""Why the grammar has no place for a name: a mistake, another engine's, or a newer engine's.

The engines gain syntax faster than tfoverride is released, and a false error gets it removed.
So a name counts as a mistake only if we can say what the mistake is.
"""

from collections.abc import Collection

from tfoverride.engines import Engine
from tfoverride.module.grammar import GRAMMARS, BlockSchema
from tfoverride.module.json_syntax import may_be_blocks
from tfoverride.suggestions import is_misspelt
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.wording import did_you_mean


def spelling_help(item: Item, arguments: Collection[str], blocks: Collection[str]) -> str | None:
    """The help for a block that is written as an argument, or the reverse."""
    name = item.name
    if isinstance(item, Argument) and name in blocks:
        return f"it is a block: write `{name} {{ ... }}`"
    if isinstance(item, Block) and name in arguments:
        return f"it is an argument: write `{name} = ...`"
    return None


def mistake_in(item: Item, path: tuple[str, ...], engine: Engine) -> str | None:
    """Help for an item that `engine` does not have inside the blocks of `path`.

    None if nothing shows it to be a mistake, so that a newer engine may accept it.
    """
    grammars = {each: found for each in GRAMMARS if (found := _grammar_at(path, each))}
    own = grammars[engine]
    if help := spelling_help(item, own.arguments, own.blocks):
        return help
    for other, grammar in grammars.items():
        if item.name in _names(grammar):
            return f"only {other.title} has it; if you use that, pass `--engine {other.name}`"
    if is_misspelt(item.name, (name for grammar in grammars.values() for name in _names(grammar))):
        return did_you_mean(item.name, _names(own), "check the spelling, and the `--engine`")
    # In JSON, a key that the grammar does not list is read as an argument.
    if isinstance(item, Block) or may_be_blocks(item):
        return _where_it_belongs(item.name, GRAMMARS[engine])
    if not path:
        return "a file holds only blocks; put it in one, or in a `.tfvars` file"
    return None


def _names(grammar: BlockSchema) -> list[str]:
    return [*grammar.arguments, *grammar.blocks]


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
