"""What the rest of tfoverride needs to know about a unit."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tfoverride.lang.files import FilePolicy
from tfoverride.module.remote import Remote
from tfoverride.records import Record, Subject
from tfoverride.source import Span
from tfoverride.values.identity import identity_of, result_of
from tfoverride.values.types import ANY, MAPPINGS, SEQUENCES
from tfoverride.values.unknown import named
from tfoverride.values.value import Value, object_value, open_object, tuple_value, unknown
from tfoverride.workspace.working_copy import WorkingCopy


class Input(NamedTuple):
    """One value of a unit's `inputs`, and where it is written."""

    value: Value
    at: Span


class UnitInputs(Record):
    """The inputs by name. If there may be more, `others` is an unknown that stands for them."""

    given: Mapping[str, Input] = {}
    others: Value | None = None
    # Those that a later file replaces, the earliest first.
    replaced: tuple[tuple[str, Input], ...] = ()

    @classmethod
    def unknown_because(cls, reason: str) -> UnitInputs:
        return cls({}, unknown(ANY, reason, identity=named(reason)))

    @property
    def why_incomplete(self) -> str:
        return self.others.reason if self.others else ""

    def over(self, earlier: UnitInputs, deep: bool = False) -> UnitInputs:
        """These inputs, and those of `earlier` that they leave."""
        given = dict(earlier.given)
        others = earlier.others
        if self.others:
            given = {name: Input(_either(self.others, v), at) for name, (v, at) in given.items()}
            others = _either(self.others, others) if others else self.others
        for name, later in self.given.items():
            value = later.value
            if deep and name in given:
                value = _deep_merge(given[name].value, value)
            elif deep and earlier.others:
                value = _deep_merge(earlier.others, value)
            given[name] = Input(value, later.at)
        replaced = [(n, each) for n, each in earlier.given.items() if n in self.given and not deep]
        return UnitInputs(given, others, (*earlier.replaced, *replaced, *self.replaced))

    def as_value(self) -> Value:
        values = {name: each.value for name, each in self.given.items()}
        if self.others:
            return open_object(values, self.others.reason, identity_of(self.others))
        return object_value(values)


def _either(unknown_one: Value, other: Value) -> Value:
    """What comes of merging a value with an unknown."""
    identity = result_of("merge", [unknown_one, other])
    marks = unknown_one.deep_marks | other.deep_marks
    return unknown(ANY, unknown_one.reason, identity=identity).marked(marks)


def as_decoded_json(value: Value) -> Value:
    """The value after a trip through JSON, which has only objects and tuples."""
    if value.is_null or not value.is_known:
        return value
    if value.type.kind in SEQUENCES:
        return tuple_value(map(as_decoded_json, value.data)).marked(value.marks)
    if value.type.kind in MAPPINGS:
        decoded = {key: as_decoded_json(each) for key, each in value.data.items()}
        return object_value(decoded).marked(value.marks)
    return value


def _deep_merge(earlier: Value, later: Value) -> Value:
    """Maps are merged key by key, lists are joined, and anything else is replaced."""
    is_mapping = later.type.kind in MAPPINGS
    is_sequence = later.type.kind in SEQUENCES
    if not later.is_known:
        return _either(later, earlier)
    if later.is_null or earlier.is_null or not (is_mapping or is_sequence):
        return later
    marks = earlier.marks | later.marks
    if not earlier.is_known:
        return _either(earlier, later)
    if is_sequence and earlier.type.kind in SEQUENCES:
        return tuple_value([*earlier.data, *later.data]).marked(marks)
    if is_mapping and earlier.type.kind in MAPPINGS:
        merged = dict(earlier.data)
        for key, value in later.data.items():
            merged[key] = _deep_merge(merged[key], value) if key in merged else value
        return object_value(merged).marked(marks)
    return later


class Unit(Subject):
    """A directory with a `terragrunt.hcl`, as Terragrunt would hand it to the engine."""

    directory: str
    workspace: WorkingCopy
    inputs: UnitInputs
    # It has every path that the configuration asked about.
    files: FilePolicy
    read_settings: Callable[[], Mapping[str, Input]]
    # Why the module's own files cannot be had, if so. Then nothing is known of its objects.
    why_unknown: str = ""
    # Whether Terragrunt refuses the configuration.
    is_broken: bool = False
    # The `-var` and `-var-file` options that Terragrunt adds to a plan.
    arguments: Sequence[tuple[str, str]] = ()
    engine: str | None = None
    # The directories whose files are copied over the module.
    copied: Collection[str] = ()
    # The outputs that it reads, by their unit. An empty name stands for all.
    dependencies: Mapping[str, set[str]] = {}
    # Its source, and those of the stack that generates it, where they are remote.
    remotes: Collection[Remote] = ()
    # The top of its source's package, if that is remote, and whether that is in our cache.
    download: str | None = None
    is_fetched: bool = False
    # Where Terragrunt has run `init`, if that is not where the module is read from.
    initialised: str | None = None

    @property
    def looked_at(self) -> Collection[str]:
        return self.files.looked_at

    @property
    def is_unread(self) -> bool:
        """Whether not even its settings are known."""
        return bool(self.why_unknown) and not self.settings

    @cached_property
    def settings(self) -> Mapping[str, Input]:
        """All that the configuration comes to, by names such as `inputs.size`, `terraform.source`
        and `dependency.vpc.config_path`. A generated file that the module has is left out.
        """
        return self.read_settings()
