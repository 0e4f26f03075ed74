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
# Only Terragrunt can download what these need.
NEED_A_DOWNLOAD = {"cached-source", "installed-child"}
# The unit to plan, in a case that is a stack.
_GENERATED = {
    "stack": ".terragrunt-stack/inner/app",
    "stack-autoinclude": ".terragrunt-stack/a/app",
}
_GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")


def find_terragrunt(installed):
    """From the directory `installed`, or else from PATH. None if it is in neither."""
    return shutil.which("terragrunt", path=installed / "env" / "bin") or shutil.which("terragrunt")


def unit_trials(program, part=""):
    for name in sorted(EXPECTED):
        if part in name:
            yield name, partial(_unit_trial, program, name)
    if part in "cache-of-another-repository":
        yield "cache-of-another-repository", partial(_moved_source_trial, program)


def unit_of(project, name):
    """The directory of a case's unit. For a stack it is empty, and there only to be run in."""
    unit = project / "units" / name / _GENERATED.get(name, "")
    unit.mkdir(parents=True, exist_ok=True)
    return unit


def committed_project(scratch):
    top = shutil.copytree(PROJECT, scratch / "project")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "units"], ["tag", "v1"]):
        subprocess.run([*_GIT, *arguments], cwd=top, check=True, capture_output=True)
    return top


def _unit_trial(program, name, engine, scratch):
    project = committed_project(scratch)
    case = project / "units" / name
    if name in _GENERATED:
        _run(program, engine, case, "stack", "generate").check_returncode()
    if (case / "upstream").exists():
        _run(program, engine, case / "upstream", "apply", "-auto-approve").check_returncode()
    unit = unit_of(project, name)
    # This comes first, since it fills the cache that a remote source is read from.
    planned = _planned_outputs(program, engine, unit, scratch / "plan")
    if planned != EXPECTED[name]:
        return Result([], [f"not as recorded: Terragrunt gives {json.dumps(planned)}"])
    return Result(["valid" if planned else "invalid"], differences(unit, planned, engine.name))


def _moved_source_trial(program, engine, scratch):
    """Terragrunt's copy of one repository must not stand for another that has the same tag."""
    project = committed_project(scratch)
    unit = unit_of(project, "cached-source")
    _run(program, engine, unit, "init").check_returncode()
    other = shutil.copytree(project, scratch / "other", ignore=shutil.ignore_patterns("units"))
    configuration = unit / "terragrunt.hcl"
    text = configuration.read_text(encoding="utf-8")
    configuration.write_text(text.replace("${get_repo_root()}", str(other)), encoding="utf-8")
    codes = [each["code"] for each in product.preview(unit, [])["diagnostics"]]
    found = [] if "base-unavailable" in codes else ["we take the copy of the first repository"]
    # Now the cache has a copy of each.
    planned = _planned_outputs(program, engine, unit, scratch / "plan")
    return Result(["valid"], found + differences(unit, planned, engine.name))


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


def _run(program, engine, directory, *arguments):
    # `autoinclude` is an experiment until Terragrunt 1.1.
    settings = {"TG_NON_INTERACTIVE": "true", "TG_EXPERIMENT": "stack-dependencies"}
    return subprocess.run(
        [program, *arguments],
        cwd=directory,
        env=engine.environment | settings | {"TG_TF_PATH": engine.program},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=600,
    )


def _planned_outputs(program, engine, unit, plan):
    """None if Terragrunt or the engine refuses the unit."""
    if _run(program, engine, unit, "plan", "-input=false", f"-out={plan}").returncode:
        return None
    shown = _run(program, engine, unit, "show", "-json", plan)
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
