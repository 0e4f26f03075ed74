"""Plays the scenarios: short stories of files, commits and commands.

`cases/README.md` describes their format.
"""

import json
import os
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest

SCENARIOS = sorted(Path(__file__).parent.glob("cases/scenarios/*/*.txt"))
FILE_HEADING = re.compile(r"^-- (.+) --\n", re.MULTILINE)
GIT_CONFIG = {"user.name": "test", "user.email": "test@example.com", "init.defaultBranch": "main"}
BUG = 3


class Player:
    """Takes the steps of one scenario. The step `no-effect X` is the call `step_no_effect("X")`.

    The command runs in this process, so `cd` and `env` act on this process until the test ends.
    """

    def __init__(self, top, run, monkeypatch):
        self.top = top
        self.run = run
        self.monkeypatch = monkeypatch
        self.result = None

    def play(self, scenario):
        script, *names_and_texts = FILE_HEADING.split(scenario)
        self.top.mkdir()
        for name, text in zip(names_and_texts[::2], names_and_texts[1::2], strict=True):
            path = self.top / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        self.monkeypatch.chdir(self.top)

        for number, line in enumerate(script.splitlines(), start=1):
            name, _, rest = line.partition(" ")
            if not name or name.startswith("#"):
                continue
            try:
                getattr(self, "step_" + name.replace("-", "_"))(rest)
            except Exception as failure:
                failure.add_note(f"at line {number} of the scenario: {line}")
                raise

    # Steps that set the scene.

    def step_sh(self, command):
        done = subprocess.run(
            ["bash", "-ec", command], capture_output=True, text=True, errors="replace", timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def step_stage(self, _):
        self.step_sh(f"cd {shlex.quote(str(self.top))}; git init -q; git add -A")

    def step_commit(self, _):
        self.step_stage("")
        self.step_sh("git commit -qm change")

    def step_edit(self, line):
        name, old, new = [word.replace("\\n", "\n") for word in shlex.split(line)]
        text = Path(name).read_text(encoding="utf-8")
        assert old in text
        Path(name).write_text(text.replace(old, new), encoding="utf-8")

    def step_cd(self, directory):
        self.monkeypatch.chdir(directory)

    def step_env(self, line):
        name, _, value = line.partition("=")
        self.monkeypatch.setenv(name, value)

    def step_run(self, line):
        self.result = self.run(*shlex.split(line))
        assert self.result.status != BUG, self.result.words

    # Steps that judge the last run.

    def step_status(self, line):
        assert str(self.result.status) in line.split(), self.result.words

    def step_says(self, pattern):
        assert re.search(pattern, self.result.words), self.result.out + self.result.err

    def step_never(self, pattern):
        assert not re.search(pattern, self.result.words), self.result.out + self.result.err

    def step_lines(self, most):
        assert 0 < len(self.result.out.splitlines()) <= int(most), self.result.out

    def step_finding(self, line):
        severity, location, *pattern = line.split(maxsplit=2)
        diagnostics = self.document()["diagnostics"]
        candidates = [
            diagnostic
            for diagnostic in diagnostics
            if diagnostic["severity"] == severity and location in locations_of(diagnostic)
        ]
        assert any(re.search("".join(pattern), words_of(one)) for one in candidates), diagnostics

    def step_no_finding(self, line):
        unwanted = line.split()
        for diagnostic in self.document()["diagnostics"]:
            assert diagnostic["severity"] not in unwanted, diagnostic
            assert diagnostic["code"] not in unwanted, diagnostic

    def step_effect(self, line):
        address, wanted, *argument = shlex.split(line)
        actions = set(wanted.split("|"))
        if "changed" in actions:
            actions |= {"replaced", "ignored"}
        candidates = [
            effect
            for effect in self.effects()
            if effect["address"] == address and effect["action"] in actions
        ]
        assert candidates, self.effects()
        if argument:
            name, before, after = argument
            changes = [effect["arguments"].get(name, {}) for effect in candidates]
            sides = [(change.get("before"), change.get("after")) for change in changes]
            assert (json.loads(before), json.loads(after)) in sides

    def step_no_effect(self, line):
        (address,) = shlex.split(line)
        assert [effect for effect in self.effects() if address in ("*", effect["address"])] == []

    def step_plan(self, line):
        address, wanted, *or_doubt = shlex.split(line)
        outcomes = [outcome_of(effect) for effect in self.effects() if effect["address"] == address]
        allowed = {wanted}
        if or_doubt:
            allowed.add("doubt")
        if or_doubt and wanted == "nothing":
            allowed.add("update")
        assert set(outcomes or ["nothing"]) <= allowed, self.effects()

    def step_not_judged(self, line):
        listed = [entry["file"] for entry in self.document()["since"]["not_judged"]]
        assert sorted(listed) == sorted(set(shlex.split(line)) - {"-"})

    def step_hides(self, line):
        pattern, address, *arguments = shlex.split(line)
        options = shlex.join(arguments)
        self.step_run(f"preview --show-secrets --format json {options}")
        self.step_says(pattern)
        for command in (
            f"preview --full --format text {options}",
            f"preview --full --format json {options}",
            f"preview --full --format markdown {options}",
            f"check --notes --format text {options}",
            f"check --notes --format github {options}",
            f"check --notes --format sarif {options}",
            f"explain {address} --format text",
            f"explain {address} --format json",
        ):
            self.step_run(command)
            self.step_status("0 1")
            self.step_never(pattern)

    def document(self):
        self.step_status("0 1")
        return json.loads(self.result.out)

    def effects(self):
        return [effect for module in self.document()["modules"] for effect in module["effects"]]


def outcome_of(effect):
    """What an effect says that the plan would do, in the words of the `plan` step."""
    action = effect["action"]
    if action == "replaced":
        return "replace"
    if action == "may-change" or effect.get("may_be_forced_by"):
        return "doubt"
    return {"changed": "update", "ignored": "nothing"}.get(action, action)


def locations_of(diagnostic):
    locations = set()
    for label in (diagnostic, *diagnostic["related"]):
        locations |= {label["file"], f"{label['file']}:{label['line']}"}
    return locations


def words_of(diagnostic):
    messages = [label["message"] for label in (diagnostic, *diagnostic["related"])]
    return " ".join([diagnostic["code"], *messages, diagnostic["help"] or ""])


@pytest.fixture
def player(tmp_path, run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("TFOVERRIDE", os.path.join(sysconfig.get_path("scripts"), "tfoverride"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(GIT_CONFIG)))
    for index, (key, value) in enumerate(GIT_CONFIG.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{index}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{index}", value)
    return Player(tmp_path.resolve() / "repository", run, monkeypatch)


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_scenario(path, player):
    player.play(path.read_text(encoding="utf-8"))


LOSES_A_KEY = """\
run preview --format json
{step}
-- main.tf --
resource "terraform_data" "a" {{ input = {{ a = 1, b = 2 }} }}
-- override.tf --
resource "terraform_data" "a" {{ input = {{ a = 1 }} }}
"""


@pytest.mark.parametrize(
    "step",
    [
        "sh false; true",
        "edit main.tf absent text",
        "status 1 2",
        "says absent",
        "never lost-keys",
        "lines 3",
        "finding error override.tf",
        "finding warning override.tf:2",
        "finding warning override.tf:1 absent",
        "no-finding warning",
        "no-finding lost-keys",
        "effect terraform_data.a added|removed",
        "effect terraform_data.a changed input 1 2",
        "no-effect terraform_data.a",
        "no-effect *",
        "plan terraform_data.a replace",
        "plan terraform_data.b update or-doubt",
        "hides input terraform_data.a",
        "hides absent terraform_data.a",
    ],
)
def test_a_step_that_does_not_hold_fails_the_scenario(step, player):
    with pytest.raises(AssertionError) as failure:
        player.play(LOSES_A_KEY.format(step=step))
    assert failure.value.__notes__ == [f"at line 2 of the scenario: {step}"]
