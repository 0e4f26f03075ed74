"""Follows each secret back to where its value is written.

A mark on a value only moves forward. But `password = "${local.x}-1"` makes `local.x` a secret too,
and with it the variable, the module input or the child's output that gives `local.x` its value.
"""

import re
from collections.abc import Collection, Container, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import TypeAlias

from tfoverride.facts.texts import known_text
from tfoverride.module.address import RESOURCE_TYPES, TYPE_OF_PREFIX, Address, address_of
from tfoverride.records import Record, replace
from tfoverride.secrets.arguments import (
    VALUE_SETTING,
    JudgedArgument,
    ModuleArguments,
    Modules,
    Revision,
    SettingKey,
    value_key,
)
from tfoverride.secrets.expressions import (
    HIDING_CALLS,
    is_harmless,
    strings_in,
    written_out,
)
from tfoverride.secrets.names import Secrecy, is_pointer, sensitive_names
from tfoverride.secrets.origins import (
    LONGEST_PATH,
    WHOLE,
    Origin,
    Path,
    from_first_name,
    inside,
    is_set,
)
from tfoverride.secrets.text import may_hold_a_secret, secrets_in_text
from tfoverride.syntax import tree
from tfoverride.syntax.body import Block, Item
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, unwrap

# Past these, more is masked than need be. They end the search in a cycle of locals or of modules.
_MOST_PATHS = 64
_MOST_CALLS = 3
# Attributes that only hand on an argument, with the name of that argument.
_HANDED_ON = {"input": "input", "output": "input", "triggers": "triggers", "keepers": "keepers"}
_HANDED_ON |= {"inputs": "inputs", "outputs": "inputs", "rendered": "vars"}
_READ_THROUGH = tree.Variable | tree.GetAttr | tree.Index | tree.Wrapped | tree.Conditional
# A function with one of these in its name gives data that its arguments do not show.
_SOURCES = ("file", "decode", "sha", "md5", "uuid", "time")

# A block may hold a secret with no secret name in it, if it has one of these: a call that hides,
# a label, or a call that may take its text from another block or file.
_LABELS = ("masked", "secure", "Secure", "write_only")
_TEMPLATE_CALLS = ("templatefile(", "templatestring(", "format(local.", "format(var.", "replace(")
_SIGNS = (*HIDING_CALLS, *_LABELS, *_TEMPLATE_CALLS, "template_file")
# So may one in which a variable or a local gives a key, or the label beside a `value`.
_COMPUTED_KEY = (
    r'\.(?:(?<=var\.)|(?<=local\.))[\w-]++(?:\) *+=(?!=)|}[\w-]*+" *+[=:](?!=)| *+=>)'
    # After a function's parenthesis, a colon is that of a loop or a conditional.
    r"|\((?<!\w\()(?:var|local)\.[\w-]++\) *+:"
)
_VALUE = r'alue"? *+[=:]'
_COMPUTED_LABEL = r"(?:[Nn]ame|[Kk]ey|kind|type) *+[=:] *+(?:\"[^\"\n]{0,256}?)?(?:var|local)\."
# Roots and revisions have most of their text in common.
_REMEMBERED_TEXTS = 2048

# A part of a setting's value.
SettingPath: TypeAlias = tuple[SettingKey, Path]


class Flows:
    """What is secret because a secret takes its value from it, in any revision of one root.

    `literals` write a secret out whole. `strings` has their texts, and the secrets inside others.
    """

    def __init__(self, revisions: Sequence[Revision]) -> None:
        self._revisions = revisions
        self.modules = Modules(revisions)
        self.strings: set[str] = set()
        self._trace = _Trace(self.modules)
        self._secrets: set[Expr] = set()
        self._flagged: dict[int, set[str]] = {}
        searched: dict[tuple[str, tuple[Item, ...]], set[tuple[Item, int]]] = {}
        for module in self.modules.by_merge.values():
            alike = searched.setdefault((module.merge.directory, module.context), set())
            self._search(module, alike)
        self.literals = {unwrap(each) for each in self._trace.wholes if plain_text(each)}
        self.strings.update(map(known_text, self.literals))

    def is_whole_secret(self, key: SettingKey) -> bool:
        return self._trace.paths.get(key, {}).get(WHOLE) is False

    def paths(self, key: SettingKey) -> Collection[Path]:
        """The parts of a setting that a secret takes its value from."""
        return self._trace.paths.get(key, ())

    def is_spared(self, key: SettingKey, path: Path) -> bool:
        """Whether one of those is a mere part of a secret, which the plan also shows in the clear.

        This takes long to tell, so ask only where there is something to mask.
        """
        revisions = (each for each in self._shown if each.modules.has(key))
        return self._trace.paths[key][path] and all(each.has(key, path) for each in revisions)

    @property
    def places(self) -> set[SettingPath]:
        """What this root makes secret in the modules that it calls, which other roots may too."""
        return {place for place in self._trace.in_children if not self.is_spared(*place)}

    def secret_names(self, directory: str) -> set[str]:
        """The names of the variables, locals and outputs of a module that have a secret part."""
        keys = [key for key in self._trace.reached if key.directory == directory]
        return {key.address.names[-1] for key in keys if key.address.type in VALUE_SETTING}

    def _search(self, module: ModuleArguments, searched: set[tuple[Item, int]]) -> None:
        """`searched` has the items that another revision has alike, each with its schema."""
        for item in chain(module.blocks, *module.given.values()):
            text = item.span.text
            schema = module.rules(address_of(item)).schema if isinstance(item, Block) else None
            schema_id = id(schema and schema.attributes)
            # The files of templates may differ.
            if (item, schema_id) in searched and "file(" not in text:
                continue
            searched.add((item, schema_id))
            if schema_id not in self._flagged:
                self._flagged[schema_id] = sensitive_names(schema) if schema else set()
            # A search of the text spares most blocks a walk of their arguments.
            is_flagged = any(map(text.__contains__, self._flagged[schema_id]))
            if item.json or is_flagged or _has_a_sign(text):
                for judged in module.in_item(item):
                    self._start_at(module, judged)
        for address in module.declared:
            self._trace.from_setting(value_key(module.merge.directory, address))

    def _start_at(self, module: ModuleArguments, judged: JudgedArgument) -> None:
        key, expr, rules = judged.key, judged.argument.expr, judged.rules
        if not (rules.secrecy or rules.schema or key.name == "vars" or _has_a_sign(expr.span.text)):
            return
        for text in map(known_text, strings_in(expr)):
            self.strings.update(text[start:end] for start, end in secrets_in_text(text))
        for secret in module.secrets_in(judged):
            if secret.secrecy >= Secrecy.LIKELY or secret.is_part:
                origins = self._trace.from_expression(judged, secret)
                self._secrets.update(each.expr for each in origins if not each.path)
            # The other revision may have another schema, another label or no `sensitive()`.
            is_all = secret.expr in (expr, unwrap(expr)) and not judged.is_labelled
            if is_all and secret.secrecy >= Secrecy.LIKELY:
                self._trace.from_setting(key, secret.path, secret.is_part)

    @cached_property
    def _shown(self) -> list["_Shown"]:
        secrets = self._secrets | self._trace.wholes
        return [_Shown(revision, secrets, self._trace.reached) for revision in self._revisions]


class _Way(Record):
    """How a search has come to a setting.

    With `is_part`, the value is joined with others on that way. `calls` are the `module` blocks
    through whose outputs it came, each as the key of a setting with no name, the innermost last.
    """

    is_part: bool
    calls: tuple[SettingKey, ...] = ()


class _Trace:
    """The places that some expressions take their values from, past none of `stops`.

    `reached` has the settings on the way, and `paths` the places to mask, each with whether it is
    a mere part. `wholes` are the expressions that are no mere part, and `in_children` the places
    behind a child's output. At a limit it finds too much, or with `errs_low` too little.
    """

    def __init__(self, modules: Modules, stops: Container[Expr] = (), errs_low: bool = False):
        self._modules = modules
        self._stops = stops
        self._errs_low = errs_low
        self._seen: dict[tuple[SettingKey, _Way], set[Path]] = {}
        self._pending: list[tuple[SettingKey, Path, _Way]] = []
        self.paths: dict[SettingKey, dict[Path, bool]] = {}
        self.wholes: set[Expr] = set()
        self.in_children: set[SettingPath] = set()
        self.reached: set[SettingKey] = set()

    def from_expression(self, judged: JudgedArgument, start: Origin) -> list[Origin]:
        """Gives the origins within the argument itself."""
        origins = self._follow_expression(judged, start, ())
        self._finish()
        return origins

    def from_setting(self, key: SettingKey, path: Path = WHOLE, is_part: bool = False) -> None:
        self._reach(key, path, _Way(is_part))
        self._finish()

    def _finish(self) -> None:
        while self._pending:
            self._follow_setting(*self._pending.pop())

    def _reach(self, key: SettingKey, path: Path, way: _Way) -> None:
        seen = self._seen.setdefault((key, way), set())
        if self._errs_low and (len(seen) >= _MOST_PATHS or len(path) >= LONGEST_PATH):
            return
        path = WHOLE if len(seen) >= _MOST_PATHS else path[:LONGEST_PATH]
        if path not in seen:
            seen.add(path)
            self._pending.append((key, path, way))

    def _follow_setting(self, key: SettingKey, path: Path, way: _Way) -> None:
        """What only passes on the input of a call is left out, so that other calls keep theirs."""
        is_part, calls = way.is_part, way.calls
        if key.address.type == "variable":
            callers = calls[-1:] or self._modules.callers.get(key.directory, ())
            inputs = [call.nested(key.address.names[0]) for call in callers]
            for given in inputs:
                self._reach(given, path, _Way(is_part, calls[:-1]))
            if calls and self._modules.arguments(inputs[0]):
                return
        written = self._modules.arguments(key)
        origins = []
        for judged in written:
            start = Origin(judged.argument.expr, path, is_part)
            origins += self._follow_expression(judged, start, calls)
        only_passes_on = calls and all(isinstance(each.expr, _READ_THROUGH) for each in origins)
        if only_passes_on or (written and not origins):
            return
        self.reached.add(key)
        # A part that is only made from other settings gets its mark from those.
        is_kept = self._errs_low or not (is_part and written) or key.address.type == "variable"
        if is_kept or any(map(_is_source, origins)):
            paths = self.paths.setdefault(key, {})
            paths[path] = is_part and paths.get(path, True)
            if calls:
                self.in_children.add((key, path))

    def _follow_expression(
        self, user: JudgedArgument, start: Origin, calls: tuple[SettingKey, ...]
    ) -> list[Origin]:
        origins = list(self._modules.origins(user).of(start, self._stops))
        for origin in origins:
            expr, path, is_part = origin.expr, origin.path, origin.is_part
            if not (path or is_part):
                self.wholes.add(expr)
            elif path and isinstance(expr, tree.Variable) and isinstance(path[0], str):
                self._follow_reference(user, expr.name, path[0], path[1:], _Way(is_part, calls))
        return origins

    def _follow_reference(
        self, user: JudgedArgument, root: str, name: str, path: Path, way: _Way
    ) -> None:
        """For a reference that starts `root.name`, in the argument `user`."""
        directory = user.key.directory
        if root in user.loops or root == "each":
            for_each = user.loops.get(root) or replace(user.key, name="for_each")
            written = () if way.is_part else self._modules.arguments(for_each)
            if name == "value" or any(is_set(each.argument.expr) for each in written):
                self._reach(for_each, (None, *path), way)
        elif root in ("var", "local"):
            # `secret = var.name` counts as a mere part: that is masked only if nothing shows it.
            way = _Way(way.is_part or (not path and is_pointer(name)), way.calls)
            self._reach(value_key(directory, Address(TYPE_OF_PREFIX[root], (name,))), path, way)
        elif root == "module":
            self._follow_outputs(SettingKey(directory, Address(root, (name,)), ""), path, way)
        elif root not in RESOURCE_TYPES:
            block = SettingKey(directory, Address("resource", (root, name)), "")
            self._follow_attribute(block, path, way)
        elif path and isinstance(path[0], str):
            block = SettingKey(directory, Address(root, (name, path[0])), "")
            self._follow_attribute(block, path[1:], way)

    def _follow_outputs(self, call: SettingKey, path: Path, way: _Way) -> None:
        way = _Way(way.is_part, (*way.calls, call)[-_MOST_CALLS:])
        wanted = self._within_instance(call, path)
        # The outputs together are no secret: only those that are sensitive make them one.
        for child in self._modules.children.get(call, ()) if wanted else ():
            for output in child.merge.of_type("output"):
                rest = inside(wanted, output.address.names[0])
                if rest is not None:
                    self._reach(value_key(child.merge.directory, output.address), rest, way)

    def _follow_attribute(self, block: SettingKey, path: Path, way: _Way) -> None:
        """An object's argument is shown in the clear, so it is secret only if it is taken whole."""
        steps = from_first_name(self._within_instance(block, path))
        names = [step for step in steps if isinstance(step, str) and not step.isdigit()]
        if names and names[0] in _HANDED_ON:
            self._reach(block.nested(_HANDED_ON[names[0]]), steps[1:], way)
        elif names and not way.is_part and not is_pointer(names[-1]):
            self._reach(block.nested(names[0]), steps[1:], way)
            if names[1:]:
                self._reach(block.nested(".".join(names)), WHOLE, way)

    def _within_instance(self, block: SettingKey, path: Path) -> Path:
        """Where a block is repeated, the first step of a path picks the instance."""
        repetitions = (self._modules.arguments(block.nested(n)) for n in ("count", "for_each"))
        return path[1:] if any(repetitions) else path


class _Shown:
    """All that reaches an object or an output of one revision, past no secret.

    To find all of it takes longer than to evaluate the root, so it is sought only as far as asked.
    """

    def __init__(self, revision: Revision, secrets: set[Expr], reached: Container[SettingKey]):
        self.modules = Modules([revision])
        self._trace = _Trace(self.modules, secrets, errs_low=True)
        self._reached = reached
        self._starts = {
            directory: chain.from_iterable(map(self._printed, modules))
            for directory, modules in self.modules.by_directory.items()
        }

    def has(self, key: SettingKey, path: Path) -> bool:
        # Most values that are shown at all are shown by their own module.
        starts = chain(self._starts[key.directory], *self._starts.values())
        while not any(_covers(shown, path) for shown in self._trace.paths.get(key, ())):
            judged = next(starts, None)
            if judged is None:
                return False
            if not (judged.rules.secrecy or judged.key in self._reached):
                self._trace.from_expression(judged, Origin(judged.argument.expr, is_part=True))
        return True

    def _printed(self, module: ModuleArguments) -> Iterator[JudgedArgument]:
        """The arguments that a plan prints, unless they are secret."""
        for block in module.blocks:
            key = SettingKey(module.merge.directory, address_of(block), "")
            is_shown = block.type in (*RESOURCE_TYPES, "provider")
            is_shown |= block.type == "module" and key not in self.modules.children
            is_shown |= block.type == "output" and module.merge is module.revision.root
            for judged in module.in_item(block) if is_shown else ():
                # The elements of a set are in the addresses of its instances.
                argument = judged.argument
                if is_set(argument.expr) or argument.name not in ("for_each", "depends_on"):
                    yield judged


def _is_source(origin: Origin) -> bool:
    """Whether this writes data out, or is a call that makes some."""
    expr = origin.expr
    if isinstance(expr, tree.Call) and any(map(expr.name.__contains__, _SOURCES)):
        return True
    is_written = not (origin.path or is_harmless(expr, Secrecy.LIKELY))
    return is_written and any(written_out(expr, Secrecy.LIKELY))


def _covers(shown: Path, path: Path) -> bool:
    if not (shown and path):
        return not shown
    if shown[0] is ... or path[0] is ...:
        return _covers(from_first_name(shown), from_first_name(path))
    return shown[0] in (None, path[0]) and _covers(shown[1:], path[1:])


@lru_cache(_REMEMBERED_TEXTS)
def _has_a_sign(text: str) -> bool:
    if any(map(text.__contains__, _SIGNS)) or may_hold_a_secret(text):
        return True
    has_label = re.search(_VALUE, text) and re.search(_COMPUTED_LABEL, text)
    return bool(has_label or re.search(_COMPUTED_KEY, text))
