"""Builds evaluations with no command line in between."""

import json
from decimal import Decimal
from pathlib import Path

from tfoverride.compare.affected import overridden_settings
from tfoverride.compare.comparison import compare
from tfoverride.engines import TERRAFORM
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.inputs import gather_inputs
from tfoverride.lang.files import FilePolicy
from tfoverride.lang.memo import Memo
from tfoverride.limits import deep_stack
from tfoverride.merge.model import Side
from tfoverride.merge.project import Project
from tfoverride.providers.schema import Schemas
from tfoverride.source import Source
from tfoverride.syntax.parser import parse_expression
from tfoverride.values.printing import to_data
from tfoverride.workspace.disk import Disk
from tfoverride.workspace.paths import shown_path

CASES = Path(__file__).parents[1] / "cases"


def read_json(text):
    return json.loads(text, parse_float=Decimal)


def plain(value):
    """Data as the recorded cases hold it, with `True` kept apart from 1."""
    return strict(None if value is None else to_data(value, reveal=True))


def strict(data):
    if isinstance(data, dict):
        return {name: strict(item) for name, item in data.items()}
    if isinstance(data, list):
        return [strict(item) for item in data]
    return ("bool", data) if isinstance(data, bool) else data


def write(directory, files):
    for name, text in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return directory


class Sides:
    def __init__(self, directory, engine=TERRAFORM, *, cli=(), env=None, schema=None, mask=None):
        directory = shown_path(str(directory))
        disk = Disk(env or {})
        self.project = Project(disk, engine, Schemas.load(disk, str(schema)) if schema else None)
        self.merge = self.project.merge(directory)
        self.inputs = gather_inputs(disk, directory, engine, cli)
        memo = Memo()
        self.before, self.after = (
            Evaluation(
                self.project,
                self.merge,
                side,
                self.inputs,
                files=FilePolicy(disk, [directory]),
                impure=False,
                mask=mask or (lambda merge, target, name, value: value),
                markers=lambda expr: {},
                memo=memo,
            )
            for side in Side
        )

    def value(self, text, side=Side.AFTER):
        evaluation = self.after if side is Side.AFTER else self.before
        with deep_stack():
            return evaluation.evaluate(parse_expression(Source("<expression>", text + "\n")))

    def data(self, text, side=Side.AFTER):
        return to_data(self.value(text, side), reveal=True)

    def impact(self):
        return compare(self.before, self.after, overridden_settings(self.after))


def module(directory, main, override="", files=None, **options):
    return Sides(
        write(directory, {"main.tf": main, "override.tf": override, **(files or {})}), **options
    )
