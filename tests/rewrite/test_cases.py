"""The recorded cases and generated modules, flattened and then merged again."""

import json
import re
from pathlib import Path
from random import Random

import pytest

from tests.conformance.generate import generate
from tfoverride.cli.writing import write_export
from tfoverride.diagnostics import Severity
from tfoverride.engines import ENGINES
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.scope import Runtime, Scope
from tfoverride.merge.model import Side
from tfoverride.merge.project import Project
from tfoverride.options import Options
from tfoverride.pipeline import Pipeline
from tfoverride.providers.schema import Schemas
from tfoverride.rewrite.errors import MergeError
from tfoverride.rewrite.export import Export
from tfoverride.rewrite.flatten import as_hcl
from tfoverride.source import Source
from tfoverride.syntax.body import Argument
from tfoverride.syntax.parser import parse_file
from tfoverride.syntax.walk import traversal
from tfoverride.values.convert import convert
from tfoverride.values.printing import to_console
from tfoverride.values.value import string
from tfoverride.workspace.disk import Disk

CASES = Path(__file__).parent.parent / "cases"
SCHEMA_FILE = str(CASES / "schemas.json")
SCHEMAS = Schemas.load(Disk(), SCHEMA_FILE)
EXPECTED = {p.parent: json.loads(p.read_text("utf-8")) for p in CASES.glob("merge/*/expected.json")}
VALID = [
    pytest.param(folder, engine, id=f"{folder.name}-{engine}")
    for folder, expected in sorted(EXPECTED.items())
    for engine in ENGINES
    if expected[engine]["valid"]
]


def merge_of(directory, engine, schemas=SCHEMAS):
    project = Project(Disk(), ENGINES[engine], schemas)
    return project, project.merge(str(directory))


def errors(merge):
    return [found.message for found in merge.diagnostics if found.severity is Severity.ERROR]


def value_of(expr):
    """Each reference stands for its own name, so that two spellings of one meaning are equal."""

    def own_name(reference):
        return string(str(reference.span.text)), len(reference.steps)

    try:
        return to_console(evaluate(expr, Scope(Runtime(), own_name)))
    except EvalError as problem:
        return traversal(expr) or problem.summary


def item_meaning(item):
    if isinstance(item, Argument) and item.name == "providers":
        # This map holds names and no values. The provider `null` would be evaluated as null.
        return item.name, re.findall(r"[\w.]+", item.expr.span.text)
    if isinstance(item, Argument):
        return item.name, value_of(item.expr)
    return item.type, item.labels, sorted(map(item_meaning, item.body), key=lambda found: found[0])


def meaning(merge):
    found = {}
    for address, target in merge.targets.items():
        settings = {
            slot: [item_meaning(item) for item in entry.items]
            for slot, entry in target.settings().items()
            if address.type != "variable" or slot.name not in ("type", "default")
        }
        if variable := target.variable.get(Side.AFTER):
            default = variable.default and variable.base.apply_defaults(variable.default)
            settings["default"] = default and to_console(convert(default, variable.type))
        found[str(address)] = settings
    return {address: settings for address, settings in found.items() if settings}


def flattened(directory, engine, schemas, out, origins=False):
    project, merge = merge_of(directory, engine, schemas)
    pipeline = Pipeline(Disk(), Options(engine=engine, schema=SCHEMA_FILE if schemas else None))
    write_export(Export(pipeline.load(str(directory)), str(out), origins), str(out))
    project, flat = merge_of(out, engine)
    assert [m.module.override_files for m in project.family(flat) if m.module.override_files] == []
    assert errors(flat) == []
    printed = "".join(as_hcl(merge, origins).texts.values())
    assert parse_file(Source("printed.tf", printed)).errors == []
    return flat


@pytest.mark.parametrize(("folder", "engine"), VALID)
def test_a_flattened_case_means_what_its_recorded_flat_module_does(folder, engine, tmp_path):
    schemas = SCHEMAS if EXPECTED[folder].get("needs_schema") else None
    flat = flattened(folder / "module", engine, schemas, tmp_path / "flat")
    recorded = folder / f"flat-{engine}"
    _, reference = merge_of(recorded if recorded.exists() else folder / "flat", engine)
    assert meaning(flat) == meaning(merge_of(folder / "module", engine)[1])
    assert meaning(flat) == meaning(reference)


@pytest.mark.parametrize("engine", ENGINES)
def test_generated_modules_keep_their_meaning(engine, write, tmp_path):
    compared = 0
    for seed in range(150):
        module = generate(Random(seed), engine)
        write({f"{seed}/{name}": text for name, text in module.files.items()})
        schemas = SCHEMAS if module.uses_schema else None
        try:
            flat = flattened(seed, engine, schemas, tmp_path / f"flat{seed}", origins=seed % 2)
        except MergeError:
            continue
        assert meaning(flat) == meaning(merge_of(seed, engine)[1]), seed
        compared += 1
    assert compared > 100
