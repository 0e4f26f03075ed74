"""Compare tfoverride with Terraform and OpenTofu. Any difference, or a missing engine, fails."""

import argparse
import json
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

from tests.checks import refusals
from tests.compare import test_plan
from tests.conformance.engine import PROGRAMS, Engine, EngineFailure
from tests.conformance.revisions import pair_trial
from tests.conformance.terragrunt import find_terragrunt, unit_trials
from tests.conformance.tokens import token_trial
from tests.conformance.trials import (
    CASES,
    Result,
    case_trial,
    finding_trial,
    random_trial,
    refusal_trial,
    spread_trial,
)
from tests.providers.sandbox import can_isolate, run_isolated


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.conformance", description=__doc__)
    add = parser.add_argument
    add("--cases", action="store_true", help="flatten the valid merge cases and compare plans")
    add("-k", metavar="TEXT", default="", help="only the cases with this in their name")
    add("--aws", action="store_true", help="also the cases that need the AWS provider")
    add("--terragrunt", action="store_true", help="plan a few units with Terragrunt, and compare")
    add("--random", metavar="N", type=int, default=0, help="generate N modules for each engine")
    add("--pairs", metavar="N", type=int, default=0, help="edit N modules, and compare --since")
    add("--actions", metavar="N", type=int, default=0, help="plan N edits of AWS resources")
    add(
        "--vpc",
        metavar="DIR",
        type=Path,
        help="with --actions, also edit and upgrade terraform-aws-vpc",
    )
    add("--tokens", metavar="N", type=int, default=0, help="plan N edits that get the all-clear")
    add("--seed", metavar="S", type=int, default=1, help="of the first module; the next has S+1")
    add("--engine", choices=PROGRAMS, help="default: both")
    add("--engines", metavar="DIR", type=Path, default=Path(".engines"), help="else PATH is used")
    add("--keep", metavar="DIR", type=Path, help="save each module that shows a difference")
    add("--cache", metavar="DIR", type=Path, help="keep the engines' answers, and reuse them")
    arguments = parser.parse_args()
    counts = arguments.random, arguments.pairs, arguments.tokens, arguments.actions
    if not (arguments.cases or arguments.terragrunt or max(counts) > 0):
        parser.error("give one or more of --cases, --terragrunt and the options that take N")
    return arguments


def case_trials(arguments, engine):
    for path in sorted(CASES.glob("merge/*/expected.json")):
        expected = json.loads(path.read_text(encoding="utf-8"))
        if arguments.k in path.parent.name and expected[engine.name]["valid"]:
            is_left_out = "aws" in expected["providers"] and not arguments.aws
            yield path.parent.name, None if is_left_out else partial(case_trial, path.parent)
    for path in sorted(CASES.glob("conformance/*/expected.json")):
        if arguments.k in path.parent.name:
            yield path.parent.name, partial(finding_trial, path.parent)
    for name, (base, override, _) in test_plan.CASES.items():
        if arguments.k in f"spread/{name}":
            yield f"spread-{name}", partial(spread_trial, base, override, test_plan.CHILD)
    for name, case in refusals.CASES.items():
        if arguments.k in f"refusals/{name}" and engine.name in case.engines:
            yield f"refusals-{name}", partial(refusal_trial, case)


def random_trials(arguments):
    for seed in range(arguments.seed, arguments.seed + arguments.random):
        yield f"seed-{seed}", partial(random_trial, seed)


def pair_trials(arguments):
    for seed in range(arguments.seed, arguments.seed + arguments.pairs):
        yield f"pair-{seed}", partial(pair_trial, seed)


def token_trials(arguments, terragrunt):
    for seed in range(arguments.seed, arguments.seed + arguments.tokens):
        yield f"token-{seed}", partial(token_trial, seed, terragrunt)


def attempt(name, trial, engine, keep):
    with tempfile.TemporaryDirectory(dir=engine.scratch) as scratch:
        try:
            result = trial(engine, Path(scratch))
        except Exception:
            result = Result([], [traceback.format_exc()])
        for difference in result.differences[:3]:
            print(f"{engine.name} {name}: {difference}", flush=True)
        if result.differences and keep:
            shutil.copytree(scratch, keep / f"{engine.name}-{name}", dirs_exist_ok=True)
    return result


def run(title, trials, engine, keep):
    """Whether there was something to try, and all of it agreed."""
    started, tally, tried, differing = time.monotonic(), Counter(), 0, 0
    for name, trial in trials:
        if trial is None:
            tally["left out for want of --aws"] += 1
            continue
        result = attempt(name, trial, engine, keep)
        tally.update(result.outcomes)
        tried += 1
        differing += bool(result.differences)
    counts = ", ".join(f"{number} {outcome}" for outcome, number in tally.most_common())
    seconds = time.monotonic() - started
    summary = f"{differing} of {tried} {title} differ ({counts}) in {seconds:.0f} s"
    print(f"{engine.name} {engine.version}: {summary}", flush=True)
    return tried > 0 and not differing


def compare_actions(arguments):
    """A cloud provider runs only in a network namespace of its own."""
    if not can_isolate():
        print("`unshare --net` does not work here, so the actions are skipped.", flush=True)
        return True
    options = ["--vpc", arguments.vpc.resolve()] if arguments.vpc else []
    places = arguments.engines.resolve(), arguments.actions, arguments.seed
    statuses = [run_isolated("tests.conformance.actions", *places, *options)]
    if arguments.vpc:
        statuses.append(run_isolated("tests.conformance.upgrades", places[0], options[1]))
    return not any(statuses)


def main():
    arguments = parse_arguments()
    passed = []
    with tempfile.TemporaryDirectory(prefix="conformance-") as scratch:
        names = [arguments.engine] if arguments.engine else PROGRAMS
        try:
            places = arguments.engines.resolve(), Path(scratch), arguments.cache
            engines = [Engine(name, *places) for name in names]
        except EngineFailure as failure:
            sys.exit(str(failure))
        terragrunt = find_terragrunt(arguments.engines.resolve()) if arguments.terragrunt else None
        if arguments.terragrunt and not terragrunt:
            print("Terragrunt is not installed, so its units are skipped.", flush=True)
        for engine in engines:
            if terragrunt:
                passed.append(
                    run("units", unit_trials(terragrunt, arguments.k), engine, arguments.keep)
                )
            if arguments.cases:
                passed.append(run("cases", case_trials(arguments, engine), engine, arguments.keep))
            if arguments.random:
                trials = random_trials(arguments)
                passed.append(run("random modules", trials, engine, arguments.keep))
            if arguments.tokens:
                trials = token_trials(arguments, find_terragrunt(arguments.engines.resolve()))
                passed.append(run("edits of a token", trials, engine, arguments.keep))
            if arguments.pairs:
                passed.append(run("pairs", pair_trials(arguments), engine, arguments.keep))
    if arguments.actions:
        passed.append(compare_actions(arguments))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
