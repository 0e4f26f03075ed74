"""The JSON documents. Fields may be added; none is ever renamed or removed."""

import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from tfoverride.render.escape import inert
from tfoverride.report.model import (
    FORMAT_VERSION,
    Block,
    Diagnostic,
    Effect,
    Existence,
    Layer,
    Module,
    Report,
    Setting,
)

Json = dict[str, Any]


def preview(report: Report) -> str:
    modules = [_module(module) for module in report.modules]
    tally = report.tally._asdict() if any(each.is_compared for each in report.modules) else None
    return document(report.diagnostics, **_since(report), modules=modules, tally=tally)


def check(report: Report) -> str:
    return document(report.diagnostics, **_since(report))


def _since(report: Report) -> Json:
    if report.since is None:
        return {}
    not_judged = [
        {"file": file, "reason": f"{reason}; {fix}" if fix else reason}
        for file, reason, fix in report.since.not_judged
    ]
    return {"since": {**_pick(report.since, "ref commit"), "not_judged": not_judged}}


def explain(block: Block | None, diagnostics: Sequence[Diagnostic]) -> str:
    return document(diagnostics, block=block and _block(block))


def document(diagnostics: Iterable[Diagnostic], **fields: Any) -> str:
    """One command's own fields, between those that every document has."""
    found = [_diagnostic(diagnostic) for diagnostic in diagnostics]
    return dumps({"format_version": FORMAT_VERSION, **fields, "diagnostics": found})


def dumps(data: Any) -> str:
    """ASCII, and with every digit of a `Decimal`, which the standard writer cannot do."""
    parts: list[str] = []
    _write(data, "\n", parts)
    # Any JSON reader undoes these escapes, and a CI runner's log reader does not.
    return inert("".join(parts)) + "\n"


def _write(data: Any, margin: str, parts: list[str]) -> None:
    """`margin` is a line end and the indent of the line on which `data` starts."""
    inner = margin + "  "
    if isinstance(data, str):
        parts.append(_string(data))
    elif isinstance(data, dict) and data:
        separator = "{"
        for key, item in data.items():
            parts.append(f"{separator}{inner}{_string(key)}: ")
            _write(item, inner, parts)
            separator = ","
        parts.append(margin + "}")
    elif isinstance(data, list | tuple) and data:
        separator = "["
        for item in data:
            parts.append(separator + inner)
            _write(item, inner, parts)
            separator = ","
        parts.append(margin + "]")
    elif isinstance(data, Decimal):
        parts.append(f"{data:f}")
    else:
        parts.append(json.dumps(data))


def _string(text: str) -> str:
    if not text.isascii():
        # A byte that was not UTF-8 has no place in JSON.
        text = text.encode(errors="replace").decode()
    return json.dumps(text)


def _pick(record: Any, names: str) -> Json:
    """The fields of a record that `names` lists, with spaces between them."""
    return {name: getattr(record, name) for name in names.split()}


def _module(module: Module) -> Json:
    found = {
        **_pick(module, "path environment engine override_files"),
        "blocks": [_block(block) for block in module.blocks],
        "effects": [_effect(effect) for effect in module.effects],
        "tally": module.tally._asdict() if module.is_compared else None,
    }
    if module.existence is not Existence.BOTH:
        found["existence"] = module.existence
    if module.facts_from:
        found["facts_from"] = module.facts_from
    if module.is_taken_alone:
        found["taken_alone"] = True
    if module.notices:
        found["notices"] = module.notices
    return found


def _block(block: Block) -> Json:
    found: Json = {
        "address": block.address,
        "base": block.base and block.base._asdict(),
        "override_files": block.override_files,
        "settings": [_setting(setting) for setting in block.settings],
    }
    if block.existence is not Existence.BOTH:
        found["existence"] = block.existence
    if block.instances_unknown is not None:
        found["instances"] = None
        found["instances_unknown"] = block.instances_unknown
    elif block.instances is not None:
        found["instances"] = [_pick(each, "address arguments") for each in block.instances]
    if block.effects:
        found["effects"] = [_effect(effect) for effect in block.effects]
    if block.value is not None:
        found["value"] = block.value
    if block.provider is not None:
        overrides = [place._asdict() for place in block.provider.overrides]
        found["provider"] = {"address": block.provider.address, "overrides": overrides}
    return found


def _setting(setting: Setting) -> Json:
    found = {
        **_pick(setting, "name change rule"),
        "before": setting.before and _pick(setting.before, "file line text"),
        "after": setting.after and _pick(setting.after, "file line text"),
        "layers": [_layer(layer) for layer in setting.layers],
        **_pick(setting, "lost converted"),
    }
    if edit := setting.hidden_edit:
        found["masked_edit"] = {
            "before": edit.before and _pick(edit.before, "file line text"),
            "after": edit.after and _pick(edit.after, "file line text"),
        }
    return found


def _layer(layer: Layer) -> Json:
    found = _pick(layer, "file line text outcome rule reason uncertain")
    if layer.value is not None:
        found["value"] = layer.value
    return found


def _effect(effect: Effect) -> Json:
    found = _pick(effect, "address action arguments through reason only_if_replaced triggered_by")
    found |= _pick(effect, "forced_by may_be_forced_by ignored create_first")
    if effect.moved_from is not None:
        found["from"] = effect.moved_from
    if effect.moved_to is not None:
        found["to"] = effect.moved_to
    if effect.keeps_object is not None:
        found["keeps_object"] = effect.keeps_object
    return found


def _diagnostic(diagnostic: Diagnostic) -> Json:
    return {
        **_pick(diagnostic, "code severity message file line column end_line end_column"),
        "related": [_pick(label, "file line column message") for label in diagnostic.related],
        **_pick(diagnostic, "help lost paste"),
    }
