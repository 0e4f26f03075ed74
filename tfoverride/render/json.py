"""The JSON documents. Fields may be added; none is ever renamed or removed."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from tfoverride.render.escape import inert
from tfoverride.report.model import (
    FORMAT_VERSION,
    Block,
    Diagnostic,
    Effect,
    Layer,
    Module,
    Report,
    Setting,
)

Json = dict[str, Any]


def preview(report: Report) -> str:
    return document(report.diagnostics, modules=[_module(module) for module in report.modules])


def check(report: Report) -> str:
    return document(report.diagnostics)


def explain(block: Block | None, diagnostics: Sequence[Diagnostic]) -> str:
    return document(diagnostics, block=block and _block(block))


def document(diagnostics: Iterable[Diagnostic], **fields: Any) -> str:
    found = [_diagnostic(diagnostic) for diagnostic in diagnostics]
    return dumps({"format_version": FORMAT_VERSION, **fields, "diagnostics": found})


def dumps(data: Any) -> str:
    """ASCII, and with every digit of a `Decimal`, which the standard writer cannot do."""
    parts: list[str] = []
    _write(data, "\n", parts)
    # Any JSON reader undoes these escapes, and a CI runner's log reader does not.
    return inert("".join(parts)) + "\n"


def _write(data: Any, margin: str, parts: list[str]) -> None:
    if isinstance(data, str):
        # A byte that was not UTF-8 has no place in JSON.
        parts.append(json.dumps(data if data.isascii() else data.encode(errors="replace").decode()))
    elif isinstance(data, dict | list | tuple) and data:
        is_object, inner = isinstance(data, dict), margin + "  "
        for position, item in enumerate(data):
            parts.append(("," if position else "[{"[is_object]) + inner)
            _write(item, inner, parts)
            if isinstance(data, dict):
                parts.append(": ")
                _write(data[item], inner, parts)
        parts.append(margin + "]}"[is_object])
    elif data is None or isinstance(data, int | dict | list | tuple):
        parts.append(json.dumps(data))
    else:
        parts.append(f"{data:f}")


def _pick(record: Any, names: str) -> Json:
    return {name: getattr(record, name) for name in names.split()}


def _module(module: Module) -> Json:
    return {
        **_pick(module, "path engine override_files"),
        "blocks": [_block(block) for block in module.blocks],
        "effects": [_effect(effect) for effect in module.effects],
    }


def _block(block: Block) -> Json:
    found = {
        "address": block.address,
        "base": block.base and block.base._asdict(),
        "override_files": block.override_files,
        "settings": [_setting(setting) for setting in block.settings],
    }
    if isinstance(block.instances, str):
        return {**found, "instances": None, "instances_unknown": block.instances}
    if block.instances is not None:
        return {**found, "instances": [_pick(i, "address arguments") for i in block.instances]}
    return found if block.value is None else {**found, "value": block.value}


def _setting(setting: Setting) -> Json:
    return {
        **_pick(setting, "name change rule"),
        "before": setting.before and _pick(setting.before, "file line text"),
        "after": setting.after and _pick(setting.after, "file line text"),
        "layers": [_layer(layer) for layer in setting.layers],
        **_pick(setting, "lost converted"),
    }


def _layer(layer: Layer) -> Json:
    found = _pick(layer, "file line text outcome rule reason uncertain")
    return found if layer.value is None else {**found, "value": layer.value}


def _effect(effect: Effect) -> Json:
    return _pick(effect, "address action arguments through reason")


def _diagnostic(diagnostic: Diagnostic) -> Json:
    return {
        **_pick(diagnostic, "code severity message file line column end_line end_column"),
        "related": [_pick(label, "file line column message") for label in diagnostic.related],
        "help": diagnostic.help,
    }
