"""The JSON documents. Fields may be added; none is ever renamed or removed."""

import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from json.encoder import encode_basestring_ascii
from typing import Any

from tfoverride.records import asdict
from tfoverride.render.escape import inert
from tfoverride.report.model import (
    Block,
    Diagnostic,
    Effect,
    Existence,
    Layer,
    MaskedEdit,
    Module,
    Report,
    Setting,
)

_FORMAT_VERSION = "1.0"
_CONSTANTS = {None: "null", True: "true", False: "false"}
Json = dict[str, Any]


def preview(report: Report) -> str:
    modules = [_module(module) for module in report.modules]
    tally = asdict(report.tally) if any(each.is_compared for each in report.modules) else None
    return document(report.diagnostics, **_since(report), modules=modules, tally=tally)


def check(report: Report) -> str:
    return document(report.diagnostics, **_since(report))


def _since(report: Report) -> Json:
    if report.since is None:
        return {}
    not_judged = [
        {"file": each.file, "reason": f"{each.reason}; {each.fix}" if each.fix else each.reason}
        for each in report.since.not_judged
    ]
    return {"since": {**_pick(report.since, "ref commit"), "not_judged": not_judged}}


def explain(block: Block | None, diagnostics: Sequence[Diagnostic]) -> str:
    return document(diagnostics, block=block and _block(block))


def document(diagnostics: Iterable[Diagnostic], **fields: Any) -> str:
    """One command's own fields, between those that every document has."""
    found = [_diagnostic(diagnostic) for diagnostic in diagnostics]
    return dumps({"format_version": _FORMAT_VERSION, **fields, "diagnostics": found})


def dumps(data: Any) -> str:
    """ASCII, and with every digit of a `Decimal`, which the standard writer cannot do."""
    # Any JSON reader undoes these escapes, and a CI runner's log reader does not.
    return inert(_text(data, "\n")) + "\n"


def _text(data: Any, margin: str) -> str:
    """`margin` is a line end and the indent of the line on which `data` starts."""
    if isinstance(data, str):
        return _string(data)
    inner = margin + "  "
    if isinstance(data, dict):
        members = [f"{inner}{_string(key)}: {_text(item, inner)}" for key, item in data.items()]
        return "{" + ",".join(members) + margin + "}" if data else "{}"
    if isinstance(data, (list, tuple)):
        elements = [inner + _text(item, inner) for item in data]
        return "[" + ",".join(elements) + margin + "]" if data else "[]"
    if data is None or isinstance(data, bool):
        return _CONSTANTS[data]
    return f"{data:f}" if isinstance(data, Decimal) else json.dumps(data)


def _string(text: str) -> str:
    if not text.isascii():
        # A byte that was not UTF-8 has no place in JSON.
        text = text.encode(errors="replace").decode()
    return encode_basestring_ascii(text)


def _pick(record: Any, names: str) -> Json:
    """The fields of a record that `names` lists, with spaces between them."""
    return {name: getattr(record, name) for name in names.split()}


def _optional(fields: Json) -> Json:
    """The fields that a document has only where they apply."""
    return {name: value for name, value in fields.items() if value not in (None, ())}


def _existence(record: Module | Block) -> Json:
    return {} if record.existence is Existence.BOTH else {"existence": record.existence}


def _module(module: Module) -> Json:
    return {
        **_pick(module, "path environment engine override_files"),
        "blocks": [_block(block) for block in module.blocks],
        "effects": [_effect(effect) for effect in module.effects],
        "tally": asdict(module.tally) if module.is_compared else None,
        **_existence(module),
        **_optional(_pick(module, "facts_from notices")),
        **_optional({"taken_alone": module.is_taken_alone or None}),
    }


def _block(block: Block) -> Json:
    found: Json = {
        "address": block.address,
        "base": block.base and asdict(block.base),
        "override_files": block.override_files,
        "settings": [_setting(setting) for setting in block.settings],
        **_existence(block),
    }
    if block.instances_unknown is not None:
        found |= _pick(block, "instances instances_unknown")
    elif block.instances is not None:
        found["instances"] = [_pick(each, "address arguments") for each in block.instances]
    if block.provider is not None:
        overrides = [asdict(place) for place in block.provider.overrides]
        found["provider"] = {"address": block.provider.address, "overrides": overrides}
    return found | _optional({"effects": tuple(map(_effect, block.effects)), "value": block.value})


def _setting(setting: Setting) -> Json:
    return {
        **_pick(setting, "name change rule"),
        **_sides(setting),
        "layers": [_layer(layer) for layer in setting.layers],
        **_pick(setting, "lost converted"),
        **_optional({"masked_edit": setting.masked_edit and _sides(setting.masked_edit)}),
    }


def _sides(record: Setting | MaskedEdit) -> Json:
    sides = _pick(record, "before after")
    return {side: layer and _pick(layer, "file line text") for side, layer in sides.items()}


def _layer(layer: Layer) -> Json:
    found = _pick(layer, "file line text outcome rule reason uncertain")
    return found | _optional({"value": layer.value})


def _effect(effect: Effect) -> Json:
    return {
        **_pick(effect, "address action arguments through reason only_if_replaced triggered_by"),
        **_pick(effect, "forced_by may_be_forced_by ignored create_first"),
        **_optional({"from": effect.moved_from, "to": effect.moved_to}),
        **_optional({"keeps_object": effect.keeps_object, "imported": effect.is_imported or None}),
    }


def _diagnostic(diagnostic: Diagnostic) -> Json:
    return {
        **_pick(diagnostic, "code severity message file line column end_line end_column"),
        "related": [_pick(label, "file line column message") for label in diagnostic.related],
        **_pick(diagnostic, "help lost paste"),
    }
