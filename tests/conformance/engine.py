"""Asking a real engine about a module, with as few starts of it as will do."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

PROGRAMS = {"terraform": "terraform", "opentofu": "tofu"}
STATE = "terraform.tfstate"
_PLAN = "conformance.plan"
_CRASHED = 11
_OFFLINE = {"CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
# Each run is brief, so that threads and collecting garbage cost more than they save.
_FRUGAL = {"GOGC": "off", "GOMEMLIMIT": "1GiB", "GOMAXPROCS": "1"}


class EngineFailure(Exception):
    """The engine gave no answer, which is neither a valid module nor an invalid one."""


class Answer(NamedTuple):
    """`errors` has the `file`, `line` and `summary` of each. `state` is set after an apply."""

    errors: list
    stage: str = ""
    plan: dict | None = None
    state: str = ""


class _Refusal(Exception):
    pass


class Engine:
    def __init__(self, name, installed, scratch, cache=None):
        """Takes the engine from the directory `installed`, or else from PATH."""
        self.name = name
        self.scratch = scratch
        self.cache = cache
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("TF_VAR_")}
        self.environment |= _OFFLINE | _FRUGAL
        self.program = shutil.which(PROGRAMS[name], path=installed / "env" / "bin")
        if self.program:
            self.environment["TF_CLI_CONFIG_FILE"] = str(installed / "cli.tfrc")
        self.program = self.program or shutil.which(PROGRAMS[name])
        if not self.program:
            raise EngineFailure(
                f"`{PROGRAMS[name]}` is neither in {installed} nor on PATH; "
                f"run `python -m tests.conformance.install {installed}`"
            )
        self._initialised = {}
        self.version = self._run(scratch, "version")[0]["terraform_version"]

    def validate(self, module, providers):
        return self._ask(module, providers, self._validate, "")

    def plan(self, module, providers, state="", then_apply=False):
        return self._ask(module, providers, self._apply if then_apply else self._plan, state)

    def _ask(self, module, providers, steps, state):
        files = sorted(path for path in module.rglob("*") if path.is_file())
        question = [self.name, self.version, steps.__name__, state]
        question += [(path.relative_to(module).as_posix(), path.read_bytes()) for path in files]
        record = self.cache and self.cache / sha256(repr(question).encode()).hexdigest()
        if record and record.exists():
            return Answer(*json.loads(record.read_text()))
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            directory = Path(name)
            shutil.copytree(module, directory, dirs_exist_ok=True)
            if providers:
                shutil.copytree(self._with(providers), directory, symlinks=True, dirs_exist_ok=True)
            if state:
                (directory / STATE).write_text(state, encoding="utf-8")
            try:
                answer = steps(directory)
            except _Refusal as refusal:
                answer = Answer(*refusal.args)
        if record:
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(json.dumps(answer))
        return answer

    def _with(self, providers):
        """A directory that is initialised for these providers, and has no configuration."""
        key = frozenset(providers)
        if key not in self._initialised:
            directory = Path(tempfile.mkdtemp(dir=self.scratch))
            stub = directory / "main.tf"
            stub.write_text("".join(f'provider "{name}" {{}}\n' for name in sorted(key)))
            try:
                self._run(directory, "init", "-backend=false")
            except _Refusal as refusal:
                raise EngineFailure(f"cannot install {sorted(key)}: {refusal.args[0]}") from None
            stub.unlink()
            self._initialised[key] = directory
        return self._initialised[key]

    def _validate(self, directory):
        self._run(directory, "init", "-backend=false")
        self._run(directory, "validate")
        return Answer([], plan={})

    def _plan(self, directory):
        text = "".join(p.read_text("utf-8", "replace") for p in directory.glob("*.t[fo]*"))
        if re.search(r"\b(backend|module|required_providers)\b", text):
            self._run(directory, "init")
        self._run(directory, "plan", "-input=false", "-lock=false", f"-out={_PLAN}")
        (plan,) = self._run(directory, "show", _PLAN)
        settings = directory / ".terraform" / STATE
        if settings.exists():
            backend = json.loads(settings.read_text()).get("backend", {})
            plan["backend"] = [backend.get("type"), backend.get("config")]
        return Answer([], plan=plan)

    def _apply(self, directory):
        plan = self._plan(directory).plan
        messages = self._run(directory, "apply", _PLAN)
        hooks = [m["hook"] for m in messages if m.get("type") == "provision_progress"]
        plan["provisioned"] = {}
        for hook in hooks:
            plan["provisioned"].setdefault(hook["resource"]["addr"], []).append(hook["output"])
        state = directory / STATE
        return Answer([], plan=plan, state=state.read_text("utf-8") if state.exists() else "")

    def _run(self, directory, command, *arguments):
        done = subprocess.run(
            [self.program, command, "-json", *arguments],
            cwd=directory,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        lines = [done.stdout] if command in ("validate", "version") else done.stdout.split("\n")
        messages = [json.loads(line) for line in lines if line.startswith("{")]
        if not done.returncode:
            return messages
        found = [d for m in messages for d in m.get("diagnostics") or [m.get("diagnostic")] if d]
        errors = [_error(diagnostic) for diagnostic in found if diagnostic["severity"] == "error"]
        if not errors and done.returncode == _CRASHED:
            cause = re.search(r"(?m)^(?:panic: )?(.*)\ngoroutine", done.stderr)
            errors = [{"file": None, "line": None, "summary": f"Crash: {cause and cause[1]}"}]
        if not errors:
            raise EngineFailure(f"{self.name} {command} failed:\n{done.stderr[:2000]}")
        raise _Refusal(errors, command)


def _error(diagnostic):
    at = diagnostic.get("range", {})
    line = at.get("start", {}).get("line")
    return {"file": at.get("filename"), "line": line, "summary": diagnostic["summary"]}
