"""Replace, update or leave alone: `preview --since` against real plans with the AWS provider.

Each edit is an object or a module call of its own, so that one plan answers for them all.
"""

import argparse
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from tests.conformance import aws_edits, product
from tests.conformance.aws_state import PROVIDER, Refusal, Terraform
from tests.conformance.engine import EngineFailure
from tests.conformance.revisions import commit
from tests.providers.sandbox import sandbox

_ACTIONS = {"replaced": "replace", "changed": "update", "added": "create", "removed": "delete"}
_ANSWERS = ["replace", "update", "nothing", "create", "delete"]
_MOST_WRONG = 0.01
_MOST_LEFT_OUT = 0.15
_FEWEST_DEFINITE = 0.85
# Of fewer answers, a share says little.
_ENOUGH_FOR_SHARES = 100


class Trial:
    """Edits by the name of their block, without those that Terraform refuses."""

    def __init__(self, edits, directory, terraform):
        self.edits = {f"edit{position}": edit for position, edit in enumerate(edits)}
        self.refused = []
        self._directory = directory
        self._terraform = terraform

    def answers(self):
        """The edit, the address, the engine's action and ours, for each object that is compared."""
        unsettled = self._accepted("old", self._terraform.pretend_to_apply)
        planned = self._accepted("new", self._terraform.actions)
        self._write("old")
        commit(self._directory)
        self._write("new")
        report = product.preview(self._directory, ["--since", "HEAD"])
        ours = {each["address"]: _answer(each) for each in report["modules"][0]["effects"]}
        addresses = {f"{edit.type}.{name}" for name, edit in self.edits.items()}
        for address in sorted({*planned, *ours, *addresses}):
            edit = self.edits.get(_name_in(address))
            if address in unsettled and edit:
                self.refused.append((edit, f"{address} changes even with no edit"))
            elif edit and not re.fullmatch(r"module\.\w+", address):
                yield edit, address, planned.get(address, "nothing"), ours.get(address, "nothing")

    def _accepted(self, side, ask):
        """The answer for one side, once the edits that spoil it are dropped."""
        while True:
            self._write(side)
            self._terraform.install_modules()
            try:
                return ask()
            except Refusal as refusal:
                self._drop(refusal.args[0])

    def _drop(self, errors):
        count = len(self.edits)
        for error in errors:
            name = _name_in(f"{error.get('address')} {error.get('snippet', {}).get('context')}")
            if name in self.edits:
                reason = f"{error['summary']} {error['detail']}"
                self.refused.append((self.edits.pop(name), reason))
        if len(self.edits) == count:
            raise EngineFailure(f"the plan failed: {errors[:3]}")

    def _write(self, side):
        blocks = [
            aws_edits.block(edit.type, name, getattr(edit, side))
            for name, edit in self.edits.items()
        ]
        text = "".join([PROVIDER, *blocks, aws_edits.NEW_OBJECT * (side == "new")])
        (self._directory / "main.tf").write_text(text, encoding="utf-8")


def _name_in(text):
    found = re.search(r"\bedit\d+", text)
    return found and found[0]


def _answer(effect):
    if effect["action"] != "replaced" and effect.get("may_be_forced_by"):
        return "doubt"
    return _ACTIONS.get(effect["action"], "doubt")


def judge(title, answers, is_verbose):
    """Prints the table. Whether the answers are good enough."""
    table = Counter((planned, ours) for _, _, planned, ours in answers)
    for edit, address, planned, ours in answers:
        if planned != ours and (ours != "doubt" or is_verbose or edit.is_proof):
            print(f"{address}: the engine: {planned}; tfoverride: {ours}; {edit}")
    edits = {id(edit): edit.type for edit, *_ in answers}
    print(f"{title}: {len(edits)} edits of {len(set(edits.values()))} types")
    print("engine \\ ours", *(f"{ours:>8}" for ours in [*_ANSWERS, "doubt"]))
    for planned in _ANSWERS:
        print(f"{planned:13}", *(f"{table[planned, ours]:8}" for ours in [*_ANSWERS, "doubt"]))
    missed = table["replace", "update"] + table["replace", "nothing"]
    definite = sum(count for (_, ours), count in table.items() if ours != "doubt")
    wrong = definite - sum(table[each, each] for each in _ANSWERS)
    print(f"{missed} replacements missed, {wrong} wrong, {definite} of {len(answers)} definite")
    if all(edit.is_proof for edit, *_ in answers):
        return not wrong and definite == len(answers)
    if len(answers) < _ENOUGH_FOR_SHARES:
        return not missed and wrong <= 1
    is_definite = definite >= _FEWEST_DEFINITE * len(answers)
    return not missed and wrong <= _MOST_WRONG * len(answers) and is_definite


def compare(arguments, place):
    directory = place.home / "root"
    directory.mkdir()
    (directory / ".gitignore").write_text(".terraform\nplan\n*.tfstate*\n", encoding="utf-8")
    groups = {
        "Our own rules": [edit for edits in aws_edits.PROOFS.values() for edit in edits],
        "Random edits": list(aws_edits.random_edits(arguments.seed, arguments.count)),
    }
    if arguments.vpc:
        shutil.copytree(arguments.vpc, directory / "vpc", ignore=shutil.ignore_patterns(".*"))
        groups["terraform-aws-vpc"] = aws_edits.vpc_edits(arguments.seed, arguments.vpc_count)
    edits = [edit for group in groups.values() for edit in group]
    trial = Trial(edits, directory, Terraform(arguments.engines, place, directory))
    answers = list(trial.answers())
    for edit, reason in trial.refused:
        if arguments.verbose or edit.is_proof:
            print(f"left out: {edit}: {reason[:200]}")
    print(f"{len(trial.refused)} left out: the engine refuses them, or they never come to rest")
    passed = [not any(edit.is_proof for edit, _ in trial.refused)]
    passed.append(len(trial.refused) <= _MOST_LEFT_OUT * len(edits))
    for title, group in groups.items():
        members = set(map(id, group))
        own = [answer for answer in answers if id(answer[0]) in members]
        passed.append(judge(title, own, arguments.verbose))
    return all(passed)


def main():
    parser = argparse.ArgumentParser("tests.conformance.actions", description=__doc__)
    parser.add_argument("engines", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("--vpc", type=Path)
    parser.add_argument("--vpc-count", type=int, default=20)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    with sandbox() as place:
        try:
            sys.exit(0 if compare(arguments, place) else 1)
        except EngineFailure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main()
