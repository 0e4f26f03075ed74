"""`preview --since` against the difference of an engine's two plans, and a plan against state."""

import os
import shutil
import subprocess
from random import Random

from tests.conformance import product
from tests.conformance.against_state import compare_actions
from tests.conformance.edits import generate_pair
from tests.conformance.generate import ARGUMENTS
from tests.conformance.plans import effect_differences, planned_effects, reported_effects
from tests.conformance.trials import CASES, Result

# Many random modules are invalid. These cost no start of the engine, so we draw again.
_MOST_DRAWS = 50


def pair_trial(seed, engine, scratch):
    """Draws from one seed until the engine can plan both revisions."""
    random = Random(seed)
    for _ in range(_MOST_DRAWS):
        if result := _compare(generate_pair(random, engine.name), engine, scratch):
            return result
    return Result([], ["no pair could be planned"])


def _compare(pair, engine, scratch):
    old = scratch / "old"
    module = scratch / "repository" / "module"
    options = ["--engine", engine.name]
    if pair.uses_schema:
        options += ["--schema", CASES / "schemas.json"]
    _write(old, pair.old)
    if _errors(product.preview(old, options)):
        return None
    before = engine.plan(old, pair.providers, then_apply=pair.can_apply)
    if before.errors:
        return None
    _write(module, pair.old)
    commit(module.parent)
    _write(module, pair.new)
    report = product.preview(module, [*options, "--since", "HEAD"])
    after = engine.plan(module, pair.providers)
    if after.errors:
        return None
    if errors := _errors(report):
        return Result([], [f"verdict: the engine accepts it, and we say {errors}"])

    effects = report["modules"][0]["effects"]
    moves = {effect["from"]: effect["address"] for effect in effects if "from" in effect}
    planned = planned_effects(_with_moves(before.plan, moves), after.plan, ARGUMENTS)
    reported = reported_effects(report, ARGUMENTS, pair.uses_schema)
    result = Result(["with effects" if planned else "with none"], [])
    result.differences.extend(effect_differences(planned, reported))
    if before.state and (update := engine.plan(module, pair.providers, before.state).plan):
        result.outcomes.append("planned against state")
        result.differences.extend(_move_differences(update, moves))
        compare_actions(update, effects, result)
    if moves:
        result.outcomes.append("with moves")
    return result


def _move_differences(plan, moves):
    resources = plan.get("resource_changes", [])
    # An object may be moved to an address that is not declared. It is then just destroyed.
    planned_moves = {
        resource["previous_address"]: resource["address"]
        for resource in resources
        if "previous_address" in resource and resource["change"]["actions"] != ["delete"]
    }
    if planned_moves != moves:
        yield f"moves: {planned_moves} against {moves}"


def _with_moves(plan, moves):
    """A first plan knows no moves, so its instances get the addresses that they are moved to."""
    resources = [
        resource | {"address": moves.get(resource["address"], resource["address"])}
        for resource in plan.get("resource_changes", [])
    ]
    return plan | {"resource_changes": resources}


def _errors(report):
    return [found["message"] for found in report["diagnostics"] if found["severity"] == "error"]


def _write(directory, files):
    if directory.exists():
        shutil.rmtree(directory)
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text.encode())


def commit(directory):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "old"]):
        subprocess.run(["git", *command], cwd=directory, env=environment, check=True)
