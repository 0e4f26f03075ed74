"""Follows each secret back to where its value is written.

A mark on a value only moves forward. But `password = "${local.x}-1"` makes `local.x` a secret too,
and with it the variable, the module input or the child's output that gives `local.x` its value.
"""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from tfoverride.module.address import address_of
from tfoverride.secrets.arguments import (
    VALUE_SETTING,
    JudgedArgument,
    ModuleArguments,
    Revision,
    SettingKey,
)
from tfoverride.secrets.expressions import HIDING_CALLS
from tfoverride.secrets.names import Secrecy, sensitive_names
from tfoverride.secrets.origins import WHOLE, Origin, Path, from_first_name
from tfoverride.secrets.strings import known_text, secrets_in_strings
from tfoverride.secrets.templates import TEMPLATE_CALLS
from tfoverride.secrets.text import may_hold_a_secret
from tfoverride.secrets.trace import Modules, SettingPath, Trace, is_whole
from tfoverride.syntax import tree
from tfoverride.syntax.body import Block, Item
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, unwrap

# Roots and revisions have most of their text in common.
_REMEMBERED_TEXTS = 8192
_LABELS = ("masked", "secure", "Secure", "write_only")
# A block may hold a secret with no secret name in it, if it has one of these.
_SIGNS = (*HIDING_CALLS, *TEMPLATE_CALLS, "template_file", *_LABELS)


class Flows:
    """What is secret because a secret takes its value from it, in any revision of one root.

    `literals` write a secret out whole. `strings` has their texts, and the secrets inside others.
    """

    def __init__(self, revisions: Sequence[Revision]) -> None:
        self._revisions = revisions
        self.modules = Modules(revisions)
        self.strings: set[str] = set()
        self._whole = Trace(self.modules, is_whole)
        self._parts = Trace(self.modules, bool)
        # One sensitive entry makes a whole output sensitive, and a provider flags the `content`
        # of every file. So the collections in such a bundle say little of the modules it reads.
        self._bundles = [Trace(self.modules, _is_no_collection), Trace(self.modules, _is_no_module)]
        self._traces = [self._whole, self._parts, *self._bundles]
        self._secrets: set[Expr] = set()
        self._flagged: dict[int, set[str]] = {}
        for module in self.modules.by_merge.values():
            first = self.modules.by_directory[module.merge.directory][0]
            # In a module that two revisions have alike, only the templates may differ.
            is_repeat = module is not first and module.blocks == first.blocks
            is_repeat &= not module.revision.project.schemas.is_given
            for item in chain(module.blocks, *module.given.values()):
                if is_repeat and isinstance(item, Block) and "file(" not in item.span.text:
                    continue
                if self._may_hold_a_secret(module, item):
                    for judged in module.in_item(item):
                        self._start_at(module, judged)
            for address in module.declared:
                key = SettingKey(module.merge.directory, address, VALUE_SETTING[address.type])
                parts = self._bundles if address.type == "output" else [self._parts]
                for trace in (*parts, self._whole):
                    trace.from_setting(key)
        self._reached = {key for trace in self._traces for key in trace.paths}
        self._paths: dict[SettingKey, list[Path]] = {}
        self.literals = {unwrap(each) for each in self._whole.expressions if plain_text(each)}
        self.strings.update(map(known_text, self.literals))

    def is_whole_secret(self, key: SettingKey) -> bool:
        return WHOLE in self._whole.paths.get(key, ())

    def secret_paths(self, key: SettingKey) -> Collection[Path]:
        """A mere part of a secret is left out if the module also shows it in the clear."""
        whole = self._whole.paths.get(key, ())
        if key not in self._reached or WHOLE in whole:
            return whole
        if key not in self._paths:
            paths = {path for trace in self._traces for path in trace.paths.get(key, ())}
            self._paths[key] = [p for p in paths if p in whole or not self._is_shown(key, p)]
        return self._paths[key]

    @property
    def places(self) -> set[SettingPath]:
        """What this root makes secret in the modules that it calls, which other roots may too."""
        places = (place for trace in self._traces for place in trace.in_children)
        return {(key, path) for key, path in places if path in self.secret_paths(key)}

    def secret_names(self, directory: str) -> set[str]:
        """The names of the variables, locals and outputs of a module that have a secret part."""
        keys = [key for key in self._reached if key.directory == directory]
        return {key.address.names[-1] for key in keys if key.address.type in VALUE_SETTING}

    def _may_hold_a_secret(self, module: ModuleArguments, item: Item) -> bool:
        """A search of the text, which spares most blocks a walk of their arguments."""
        text = item.span.text
        if item.json or _has_a_sign(text):
            return True
        schema = module.rules(address_of(item)).schema if isinstance(item, Block) else None
        if schema and id(schema) not in self._flagged:
            self._flagged[id(schema)] = sensitive_names(schema)
        return any(map(text.__contains__, self._flagged.get(id(schema), ())))

    def _start_at(self, module: ModuleArguments, judged: JudgedArgument) -> None:
        key, argument, whole = judged[:3]
        is_searched = whole.secrecy or judged.rules.schema or key.name == "vars"
        if not (is_searched or _has_a_sign(argument.expr.span.text)):
            return
        self.strings.update(secret.text for secret in secrets_in_strings(argument.expr))
        for secret in module.secrets_in(judged):
            if secret.secrecy < Secrecy.LIKELY and not secret.is_part:
                continue
            origins = self.modules.origins(judged).of(secret.origin)
            self._secrets.update(each.expr for each in origins if not each.path)
            parts = [self._parts]
            if secret is whole and (key.address.type == "output" or secret.is_part):
                parts = self._bundles
                if isinstance(whole.expr, tree.ObjectExpr):
                    for _, entry in whole.expr.items:
                        self._parts.from_expression(judged, Origin(entry))
            # The other revision may have another schema, another label or no `sensitive()`.
            is_all = secret is whole or secret.expr is unwrap(whole.expr)
            for trace in parts if secret.is_part else (*parts, self._whole):
                if is_all and secret.secrecy >= Secrecy.LIKELY and not judged.is_labelled:
                    trace.from_setting(key, secret.path)
                trace.from_expression(judged, secret.origin)

    def _is_shown(self, key: SettingKey, path: Path) -> bool:
        """Whether each revision that has the setting shows this part of it."""
        return all(each.has(key, path) for each in self._shown if each.modules.has(key))

    @cached_property
    def _shown(self) -> list["_Shown"]:
        secrets = self._secrets | self._whole.expressions
        return [_Shown(revision, secrets, self._reached) for revision in self._revisions]


class _Shown:
    """All that reaches an object or an output of one revision, past no secret.

    To find all of it takes longer than to evaluate the root, so it is sought only as far as asked.
    """

    def __init__(self, revision: Revision, secrets: set[Expr], reached: Collection[SettingKey]):
        self.modules = Modules([revision])
        self._trace = Trace(self.modules, lambda origin: origin.expr not in secrets, errs_low=True)
        self._starts = (
            judged
            for judged in self.modules.shown_arguments()
            if not judged.whole.secrecy and judged.key not in reached
        )

    def has(self, key: SettingKey, path: Path) -> bool:
        while not any(_covers(shown, path) for shown in self._trace.paths.get(key, ())):
            judged = next(self._starts, None)
            if judged is None:
                return False
            self._trace.from_expression(judged, Origin(judged.argument.expr))
        return True


def _is_no_collection(origin: Origin) -> bool:
    return bool(origin.path) or not isinstance(origin.expr, tree.ObjectExpr | tree.For | tree.Splat)


def _is_no_module(origin: Origin) -> bool:
    """What is made from the outputs of a module is left out, unlike the entries beside it."""
    expr = origin.expr
    return isinstance(expr, tree.ObjectExpr | tree.TupleExpr) or "module." not in expr.span.text


def _covers(shown: Path, path: Path) -> bool:
    if not (shown and path):
        return not shown
    if shown[0] is ... or path[0] is ...:
        return _covers(from_first_name(shown), from_first_name(path))
    return shown[0] in (None, path[0]) and _covers(shown[1:], path[1:])


@lru_cache(_REMEMBERED_TEXTS)
def _has_a_sign(text: str) -> bool:
    return any(map(text.__contains__, _SIGNS)) or may_hold_a_secret(text)
