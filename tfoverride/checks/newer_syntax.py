"""Names in ordinary files that no engine we know has."""

from collections.abc import Iterable, Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.lang.function_names import may_be_newer
from tfoverride.merge.built_in import newer_items
from tfoverride.merge.model import Merge
from tfoverride.module.grammar import PROVIDER_BODY, ArgumentKind, BlockSchema
from tfoverride.module.validate import describe_place
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Item
from tfoverride.syntax.walk import walk

_MOST_OTHER_PLACES = 3


@check("newer-syntax", Severity.NOTE)
def newer_syntax(analysis: Analysis) -> Iterator[Finding]:
    """An ordinary file uses a block, argument or function that no known engine has.

    A newer engine may accept it, so it is no error. What depends on it is unknown, and all else
    is previewed and merged. Each name gets one note in a module, however often it is used.

    It stays an error in an override file, where tfoverride could not tell how it merges. So
    does a name that is a letter or two from a known one, or that only the other engine has.

    main.tf:
        variable "size" { default = 1 }
        policy_set "main" { level = "strict" }
    override.tf:
        variable "size" { default = 2 }
    """
    for merge in analysis.merges:
        places: dict[str, list[Span]] = {}
        for subject, span in _unknown_names(merge):
            places.setdefault(subject, []).append(span)
        known = f"{merge.engine.title} {merge.engine.newest_version}"
        for subject, (first, *others) in places.items():
            yield Finding(
                f"{known} has no {subject}, but a newer engine may accept it",
                Label(first, "unknown to tfoverride"),
                tuple(Label(span, "also used here") for span in others[:_MOST_OTHER_PLACES]),
                "what depends on it is unknown here; `validate` tells if your engine has it",
            )


def _unknown_names(merge: Merge) -> Iterator[tuple[str, Span]]:
    """Each use of an unknown name, with a phrase for it such as "function `clamp`"."""
    for file in merge.module.base_files:
        for item, path in file.unknown_items:
            yield _subject(item, path), item.header
        for call in _calls(file.items, merge.module.grammar):
            if may_be_newer(call.name):
                name = Span(call.source, call.start, call.start + len(call.name))
                yield f"function `{call.name}`", name
    for target in merge.targets.values():
        for item in newer_items(target):
            yield _subject(item, target.address.names[:1]), item.header


def _subject(item: Item, path: tuple[str, ...]) -> str:
    # A top-level key of a JSON file is read as an argument, but can only be a block.
    noun = "argument" if isinstance(item, Argument) and path else "block"
    return f"{noun} `{item.name}` {describe_place(path)}"


def _calls(items: Iterable[Item], grammar: BlockSchema) -> Iterator[tree.Call]:
    """The calls in expressions. Those in a type, such as `object(...)`, are keywords."""
    for item in items:
        if isinstance(item, Argument):
            is_expression = grammar.kind_of(item.name) is ArgumentKind.EXPRESSION
            # Every call has a parenthesis, which JSON may also write as an escape.
            if is_expression and (item.json or "(" in item.span.text):
                yield from (part for part in walk(item.expr) if isinstance(part, tree.Call))
        elif item.type in grammar.blocks:
            yield from _calls(item.body, grammar.blocks[item.type])
        elif grammar.nests:
            yield from _calls(item.body, PROVIDER_BODY)
