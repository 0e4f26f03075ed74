"""`yamldecode`. PyYAML finds the structure; what a scalar means follows the engines' rules."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from tfoverride.lang.functions.call import CallError, Unsure, function
from tfoverride.lang.functions.dates import Moment
from tfoverride.lang.functions.encoding import from_base64
from tfoverride.lang.scope import Scope
from tfoverride.values import numbers
from tfoverride.values.budget import Budget, check_depth, check_digits
from tfoverride.values.convert import convert
from tfoverride.values.types import STRING, TypeKind
from tfoverride.values.value import (
    FALSE,
    NULL,
    TRUE,
    Value,
    null,
    number,
    object_value,
    string,
    tuple_value,
)

_TAG = "tag:yaml.org,2002:"
_SCALAR_TAGS = {_TAG + n: n for n in ("str", "binary", "bool", "int", "float", "null", "timestamp")}
# A merge key is told from a quoted "<<" by being this very object.
_MERGE = string("<<")
_WORDS = {
    spelling: value
    for words, value in (
        ("y yes true on", TRUE),
        ("n no false off", FALSE),
        ("~ null", NULL),
        (".inf +.inf", number(numbers.INFINITY)),
        ("-.inf", number(numbers.negate(numbers.INFINITY))),
    )
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": NULL}
_NUMBER = r"0o[0-7]+|0x[0-9a-fA-F]+|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_TIMESTAMP = (
    r"(\d{4})-(\d\d?)-(\d\d?)"
    r"(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[-+]\d\d:\d\d)?)?"
)


def _timestamp(text: str) -> Value | None:
    found = re.fullmatch(_TIMESTAMP, text, re.ASCII)
    # A time after `T` needs a zone, and one after a space cannot have any.
    if not found or (found[4] in ("T", "t")) != bool(found[8]):
        return None
    moment = Moment.of([int(found[i] or 0) for i in (1, 2, 3, 5, 6, 7)], "", found[8] or "Z")
    return string(moment.rfc3339()) if moment else None


def _number(text: str) -> Value:
    text = text.replace("_", "")
    check_digits(len(text))
    if (amount := numbers.parse(text)) is not None:
        return number(amount)
    if re.fullmatch(r"[-+]?0(?:[xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)", text):
        whole = int(text, 0)
        if -(2**63) <= whole < 2**64:
            return number(numbers.Int64(whole))
    raise CallError("a number cannot be read")


def _scalar(event: Any) -> Value:
    text = event.value
    tag = _SCALAR_TAGS.get(event.tag or "", event.tag)
    if event.tag and event.tag not in _SCALAR_TAGS:
        raise CallError("a tag is not supported")
    if not tag and event.style in ("|", ">"):
        return string(text) if text else null(STRING)
    if tag == "binary":
        from_base64(text)
    if tag in ("str", "binary"):
        return string(text)
    # The engines look for a word or a number only after one of these characters.
    if not text or text[0] in "+-.0123456789yYnNtTfFoO~":
        if event.style in ("'", '"'):
            return string(text)
        if text in _WORDS:
            return _WORDS[text]
        if not tag and text in (".nan", ".NaN", ".NAN"):
            raise CallError("NaN is not supported")
        if re.fullmatch(_NUMBER, text) or (text[0] == "." and numbers.parse(text) is not None):
            return _number(text)
    if tag in (None, "timestamp") and text[:4].isdigit() and (timestamp := _timestamp(text)):
        return timestamp
    if tag in ("int", "float"):
        return _number(text)
    if tag in ("bool", "timestamp"):
        raise CallError(f"a value is not a valid {tag}")
    if tag == "null":
        return NULL
    return _MERGE if text == "<<" else string(text)


class _Reader:
    """A builder of one value from the events of PyYAML's parser."""

    def __init__(self, text: str, budget: Budget, merges_lists: bool) -> None:
        self.text = text.removeprefix("\ufeff")
        self.events = yaml.parse(self.text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.budget = budget
        self.merges_lists = merges_lists
        self.anchors: dict[str, Value] = {}

    def document(self) -> Value:
        next(self.events)
        start = next(self.events)
        if not isinstance(start, yaml.DocumentStartEvent) or start.version not in (None, (1, 1)):
            raise CallError("there is no YAML 1.1 document")
        value = self.node(next(self.events), 0)
        next(self.events)
        if not isinstance(next(self.events), yaml.StreamEndEvent):
            raise CallError("there is more than one document")
        return value

    def check_scalar(self, event: Any, in_flow: bool) -> None:
        """The engines' parser is older than libyaml, and refuses a little more."""
        if in_flow and not event.style and ("?" in event.value or event.value.startswith(":")):
            raise CallError("inside `[]` or `{}`, text with `?` or a leading `:` needs quotes")
        if event.style == '"' and "/" in event.value:
            written = self.text[event.start_mark.index : event.end_mark.index]
            if "\\/" in written.replace("\\\\", ""):
                raise CallError("`\\/` is not a valid escape")

    def node(self, event: Any, depth: int, in_flow: bool = False) -> Value:
        self.budget.spend(4)
        check_depth(depth)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise CallError("an alias names no finished anchor")
            return self.anchors[event.anchor]
        self.anchors.pop(event.anchor, None)
        if isinstance(event, yaml.ScalarEvent):
            self.check_scalar(event, in_flow)
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = tuple_value(list(self.children(event, "seq", depth)))
        else:
            value = self.mapping(list(self.children(event, "map", depth)))
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def children(self, start: Any, kind: str, depth: int) -> Iterator[Value]:
        if start.tag not in (None, _TAG + kind):
            raise CallError("a tag is not supported")
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield self.node(event, depth + 1, start.flow_style)

    def mapping(self, nodes: list[Value]) -> Value:
        attributes: dict[str, Value] = {}
        for key, value in zip(nodes[::2], nodes[1::2], strict=True):
            merged = value.data if self.merges_lists and type(value.data) is tuple else [value]
            if key is _MERGE and all(each.type.kind is TypeKind.OBJECT for each in merged):
                # The last to set a key wins, although the YAML specification says the first.
                for each in merged:
                    self.budget.spend(len(each.data))
                    attributes |= each.data
            elif key is _MERGE or key.is_null:
                raise CallError("a key is null, or `<<` is given something other than a mapping")
            else:
                attributes[convert(key, STRING).data] = value
        return object_value(attributes)


@function(STRING, scoped=True)
def yamldecode(scope: Scope, text: str) -> Value:
    try:
        runtime = scope.runtime
        return _Reader(text, runtime.budget, runtime.engine.merges_yaml_lists).document()
    except yaml.YAMLError as error:
        if not yaml.__with_libyaml__ or getattr(error, "problem", "") == "found unexpected ':'":
            raise Unsure("PyYAML refuses this text, but the engines may read it") from None
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise CallError(f"the string is not valid YAML{where}") from None
