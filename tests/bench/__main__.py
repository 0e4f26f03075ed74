"""Run tfoverride beside its peers in interleaved rounds, and print CPU time and peak memory.

Needs `terraform` and `tflint`, in `.engines` or on PATH, and a POSIX system.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

import tfoverride
from tests.bench.growth import GROWTH
from tests.bench.monorepo import build_module, write_files, write_monorepo

OURS = str(Path(sys.executable).with_name("tfoverride"))
ENVIRONMENT = {**os.environ, "CHECKPOINT_DISABLE": "1"}
# The peers' statuses for "ran, and has findings".
FINDINGS = {"tfoverride": (0, 1), "tflint": (0, 2)}


class Usage(NamedTuple):
    milliseconds: float
    megabytes: float


def peer(name):
    search = os.pathsep.join([os.path.abspath(".engines/env/bin"), os.environ["PATH"]])
    return shutil.which(name, path=search) or sys.exit(f"{name} is missing; run `make engines`")


def once(command, directory):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=directory, env=ENVIRONMENT, **quiet) as process:
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in FINDINGS.get(Path(command[0]).name, (0,)):
        sys.exit(f"status {process.returncode} from {command[:3]}")
    scale = 1e6 if sys.platform == "darwin" else 1e3
    return Usage((used.ru_utime + used.ru_stime) * 1000, used.ru_maxrss / scale)


def medians(rounds, *jobs):
    samples = [[once(*job) for job in jobs] for _ in range(rounds + 1)][1:]
    return [Usage(*map(median, zip(*runs, strict=True))) for runs in zip(*samples, strict=True)]


def report(work, ours, other, most, with_memory=False):
    ratios = [mine / theirs for mine, theirs in zip(ours, other, strict=True)][: 1 + with_memory]
    verdict = "met" if max(ratios) <= most else "MISSED"
    shown = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    print(
        f"| {work} | {ours.milliseconds:.0f} | {other.milliseconds:.0f} | {shown} "
        f"| {most:.2f}, {verdict} | {ours.megabytes:.0f} |",
        flush=True,
    )


def one_module(directory, rounds):
    fmt = [peer("terraform"), "fmt", "-check"]
    for work, arguments, other, most in [
        ("`check`; `terraform fmt -check`", ["check"], fmt, 1),
        ("`preview --no-values`; `terraform fmt -check`", ["preview", "--no-values"], fmt, 1),
        ("`preview` in colour; TFLint", ["preview", "--color", "always"], [peer("tflint")], 1 / 6),
    ]:
        report(work, *medians(rounds, ([OURS, *arguments], directory), (other, directory)), most)


def many_modules(top, rounds):
    fmt = [peer("terraform"), "fmt", "-check", *write_monorepo(top, 500, 60)]
    usage = medians(rounds, ([OURS, "check", "-r"], top), (fmt, top))
    report("`check -r`, 500 modules; `fmt -check` on the 50 overridden", *usage, most=1)


def one_edit(top, rounds):
    """The monorepo as a git repository, with one overridden module edited and staged."""
    overridden = write_monorepo(top, 500, 60)
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Start"]):
        subprocess.run([*git, *arguments], cwd=top, check=True, capture_output=True)
    edited = top / overridden[0] / "locals.tf"
    edited.write_text(edited.read_text().replace("0, 32)", "0, 24)", 1))
    subprocess.run([*git, "add", "--all"], cwd=top, check=True)
    fmt = [peer("terraform"), "fmt", "-check", *overridden]
    for work, arguments, most in [
        ("The hook", ["hook", "check", str(edited.relative_to(top))], 0.25),
        ("`preview -r --since HEAD`", ["preview", "-r", "--since", "HEAD"], 0.5),
    ]:
        usage = medians(rounds, ([OURS, *arguments], top), (fmt, top))
        report(f"{work}, one edited module of 500; `fmt -check` on the 50 overridden", *usage, most)


def many_roots(scratch):
    peaks = []
    for roots in (300, 30):
        for number in range(roots):
            module = build_module(f"0/{number}", 60, overridden=True)
            write_files(scratch / f"roots-{roots}" / str(number), module)
        peaks.append(once([OURS, "check", "-r"], scratch / f"roots-{roots}").megabytes)
    ratio = peaks[0] / peaks[1]
    verdict = "met" if ratio <= 2 else "MISSED"
    work = "`check -r`, memory of 300 overridden roots; of 30"
    print(f"| {work} | | | {ratio:.2f} | 2.00, {verdict} | {peaks[0]:.0f} |", flush=True)


def no_override(directory, rounds):
    write_files(directory, build_module("0/0", 400, overridden=False))
    jobs = ([OURS, "check"], directory), ([sys.executable, "-c", "import click"], directory)
    report("`check`, no override file; `import click`", *medians(rounds, *jobs), most=1.3)


def against_a_tenth(scratch, rounds):
    for grow in GROWTH:
        jobs = []
        for scale in (10, 1):
            grow(directory := scratch / f"{grow.__name__}-{scale}", scale)
            jobs.append(([OURS, "preview", "-r", "--color", "always"], directory))
        work = f"`preview`, ten times the {grow.__name__.replace('_', ' ')}; a tenth"
        report(work, *medians(max(1, rounds // 3), *jobs), most=11, with_memory=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--module", type=Path, help="measure only this module of your own")
    arguments = parser.parse_args()
    rounds = arguments.rounds
    # As an installation does.
    compileall.compile_dir(Path(tfoverride.__file__).parent, quiet=1)
    print("| Work; compared with | Ours, ms | Other, ms | Ratio | Target | Our peak, MB |")
    print("| --- | ---: | ---: | ---: | --- | ---: |")
    if arguments.module:
        one_module(arguments.module, rounds)
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        one_module(write_files(scratch / "one", build_module("0/0", 400, overridden=True)), rounds)
        many_modules(scratch / "tree", rounds)
        one_edit(scratch / "repository", rounds)
        many_roots(scratch)
        no_override(scratch / "plain", rounds)
        against_a_tenth(scratch, rounds)


if __name__ == "__main__":
    main()
