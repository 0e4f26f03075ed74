"""One module against one engine. A trial gives a word for its outcome, and the differences."""

import json
import shutil
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.conformance import product
from tests.conformance.against_state import compare_actions
from tests.conformance.generate import ARGUMENTS, Module, generate
from tests.conformance.plans import (
    effect_differences,
    plan_differences,
    planned_effects,
    reported_effects,
)
from tests.evaluate.support import write
from tfoverride.module.discover import is_override

CASES = Path(__file__).resolve().parent.parent / "cases"
_SCHEMA = ["--schema", CASES / "schemas.json"]
_NO_SINGLE_BLOCK = "cannot be written as one block"


class Result(NamedTuple):
    outcomes: list
    differences: list


def case_trial(folder, engine, scratch):
    """A recorded case: the engine must still say what was recorded, and the same of our copy."""
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    module, flat, providers = folder / "module", scratch / "flat", expected["providers"]
    options = ["--engine", engine.name, *_SCHEMA * bool(expected.get("needs_schema"))]
    if refusal := product.flatten(module, flat, options):
        return Result([], [f"refused: {refusal}"])
    if expected["mode"] == "validate":
        answers = [engine.validate(path, providers) for path in (module, flat)]
    elif expected["mode"] == "plan":
        answers = [engine.plan(path, providers) for path in (module, flat)]
    else:
        state = engine.plan(_without_overrides(module, scratch), providers, then_apply=True).state
        answers = [engine.plan(path, providers, state, then_apply=True) for path in (module, flat)]
    if answers[0].errors:
        return Result([], [f"recorded as valid, but the engine says {answers[0].errors}"])
    return Result(["flattened"], _compare(*answers, module))


def finding_trial(folder, engine, scratch):
    """A module that once showed a difference, with the errors that the engine gave."""
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    errors = engine.plan(folder / "module", expected["providers"]).errors
    if errors != expected[engine.name]["errors"]:
        return Result([], [f"not as recorded: the engine says {errors}"])
    shutil.copytree(folder / "module", scratch / "module")
    facts = Module({}, expected["providers"], uses_schema=False, can_apply=expected["apply"])
    return Result(["earlier differences"], _module_trial(facts, engine, scratch).differences)


def refusal_trial(case, engine, scratch):
    """A module of `tests/checks/refusals.py`: `validate` must give the verdict that it states."""
    for name, text in case.files.items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_text(text, encoding="utf-8")
    errors = engine.validate(scratch, ()).errors
    if bool(errors) != bool(case.code):
        return Result([], [f"stated as {case.code or 'valid'}, but the engine says {errors}"])
    return Result(["stated verdicts"], [])


def spread_trial(main, override, files, engine, scratch):
    """A case of `tests/compare/test_plan.py`, planned against the state that its base creates."""
    old = write(scratch / "old", {"main.tf": main, **files})
    new = write(scratch / "new", {"main.tf": main, "override.tf": override, **files})
    state = engine.plan(old, {"local"}, then_apply=True).state
    report = product.preview(new, ["--engine", engine.name])
    result = Result(["planned against state"], [])
    plan = engine.plan(new, {"local"}, state).plan
    compare_actions(plan, report["modules"][0]["effects"], result)
    return result


def random_trial(seed, engine, scratch):
    return _module_trial(generate(Random(seed), engine.name), engine, scratch)


def _module_trial(generated, engine, scratch):
    module, flat, providers = scratch / "module", scratch / "flat", generated.providers
    for name, text in generated.files.items():
        (module / name).parent.mkdir(parents=True, exist_ok=True)
        (module / name).write_bytes(text.encode())
    options = ["--engine", engine.name, *_SCHEMA * generated.uses_schema]
    report = product.preview(module, options)
    ours = [found["message"] for found in report["diagnostics"] if found["severity"] == "error"]
    original = engine.plan(module, providers)
    if original.errors and not ours:
        return _unreported(original, module, engine, providers, options)
    if ours and not original.errors:
        return Result([], [f"verdict: the engine accepts it, and we say {ours}"])
    refusal = product.flatten(module, flat, options)
    if original.errors:
        return Result(["invalid"], [] if refusal else ["an invalid module was flattened"])
    result = Result(["valid"], [])
    before = engine.plan(_without_overrides(module, scratch), providers, "", generated.can_apply)
    if before.plan:
        result.outcomes.append("effects compared")
        planned = planned_effects(before.plan, original.plan, ARGUMENTS)
        reported = reported_effects(report, ARGUMENTS, generated.uses_schema)
        result.differences.extend(effect_differences(planned, reported))
    if _NO_SINGLE_BLOCK in " ".join(refusal.split()):
        result.outcomes.append("refused as no single block")
    elif refusal:
        result.differences.append(f"refused: {refusal}")
    else:
        result.outcomes.append("flattened")
        result.differences.extend(_compare(original, engine.plan(flat, providers), module))
    if before.state and not refusal:
        # Only a plan against existing resources shows `lifecycle`.
        result.outcomes.append("planned against state")
        answers = [engine.plan(path, providers, before.state) for path in (module, flat)]
        result.differences.extend(_compare(*answers, module))
        if answers[0].plan:
            compare_actions(answers[0].plan, report["modules"][0]["effects"], result)
    return result


def _unreported(original, module, engine, providers, options):
    """tfoverride judges what overrides reach. An error that was there before them must stay."""
    before = engine.plan(_without_overrides(module, module.parent), providers)
    if any(error not in before.errors for error in original.errors):
        return Result([], [f"verdict: we accept it, and the engine says {original.errors}"])
    flat = module.parent / "flat"
    refused = product.flatten(module, flat, options)
    differences = [] if refused else _compare(original, engine.plan(flat, providers), module)
    return Result(["invalid before any override"], differences)


def _without_overrides(module, scratch):
    def overrides(_, names):
        return list(filter(is_override, names))

    return shutil.copytree(module, scratch / "before", ignore=overrides)


def _compare(original, flat, module):
    summaries = [sorted({error["summary"] for error in a.errors}) for a in (original, flat)]
    if any(summaries):
        is_alike = summaries[0] == summaries[1]
        return [] if is_alike else [f"errors: {original.errors} against {flat.errors}"]
    text = "".join(path.read_text("utf-8", "replace") for path in module.rglob("*.t[fo]*"))
    return plan_differences(original.plan, flat.plan, text)
