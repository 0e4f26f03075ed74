"""The units of `cases/terragrunt`, planned by Terragrunt and evaluated by tfoverride."""

import json
import shutil
import subprocess
from functools import partial

from tests.conformance import product
from tests.conformance.trials import CASES, Result

VERSION = "1.0.6"
PROJECT = CASES / "terragrunt"
EXPECTED = json.loads((PROJECT / "expected.json").read_text(encoding="utf-8"))
_GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")


def find_terragrunt(installed):
    """From the directory `installed`, or else from PATH. None if it is in neither."""
    return shutil.which("terragrunt", path=installed / "env" / "bin") or shutil.which("terragrunt")


def unit_trials(program):
    for path in sorted(PROJECT.glob("units/*/terragrunt.hcl")):
        yield path.parent.name, partial(_unit_trial, program, path.parent.name)


def committed_project(scratch):
    top = shutil.copytree(PROJECT, scratch / "project")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "units"], ["tag", "v1"]):
        subprocess.run([*_GIT, *arguments], cwd=top, check=True, capture_output=True)
    return top


def _unit_trial(program, name, engine, scratch):
    unit = committed_project(scratch) / "units" / name
    # This comes first, since it fills the cache that a remote source is read from.
    planned = _planned_outputs(program, engine, unit, scratch / "plan")
    if planned != EXPECTED[name]:
        return Result([], [f"not as recorded: Terragrunt gives {json.dumps(planned)}"])
    return Result(["valid" if planned else "invalid"], differences(unit, planned, engine.name))


def differences(unit, planned, engine_name):
    """Where we disagree with the outputs that Terragrunt planned, or with its refusal."""
    options = ["--engine", engine_name]
    report = product.preview(unit, options)
    errors = [each["message"] for each in report["diagnostics"] if each["severity"] == "error"]
    if planned is None:
        return [] if errors else ["we accept it, and Terragrunt does not"]
    if errors:
        return [f"Terragrunt accepts it, and we say {errors}"]
    found = []
    for output, value in planned.items():
        ours = _our_output(unit, output, options)
        if ours != {"value": value}:
            found.append(f"output.{output}: Terragrunt gives {value}, and we give {ours}")
    return found


def _planned_outputs(program, engine, unit, plan):
    """None if Terragrunt or the engine refuses the unit."""
    environment = engine.environment | {"TG_TF_PATH": engine.program, "TG_NON_INTERACTIVE": "true"}

    def run(*arguments):
        return subprocess.run(
            [program, *arguments],
            cwd=unit,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=600,
        )

    if run("plan", "-input=false", f"-out={plan}").returncode:
        return None
    shown = run("show", "-json", plan)
    shown.check_returncode()
    return {
        name: each["after"] for name, each in json.loads(shown.stdout)["output_changes"].items()
    }


def _our_output(unit, name, options):
    """The value of an output's expression, which `eval` takes as `explain` shows it."""
    done = product.run("explain", f"output.{name}", "--format", "json", *options, directory=unit)
    (setting,) = json.loads(done.output)["block"]["settings"]
    done = product.run(
        "eval", setting["after"]["text"], "--format", "json", *options, directory=unit
    )
    (result,) = json.loads(done.output)["results"]
    return {"value": result["value"]} if "value" in result else result
