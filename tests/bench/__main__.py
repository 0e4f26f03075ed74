"""Run tfoverride beside its peers, and print its time and memory against the targets.

Needs `terraform` and `tflint`, in `.engines` or on PATH, and a POSIX system.
"""

import argparse
import compileall
import fnmatch
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import tfoverride
from tests.bench import editor
from tests.bench.growth import GROWTH
from tests.bench.history import HISTORY, commit_all, git
from tests.bench.measure import OURS, PREVIEW, Job, Usage, medians, once, peer
from tests.bench.monorepo import build_module, write_files, write_monorepo
from tests.providers.sandbox import run_isolated

COMMITS = 16
PLAN_ROUNDS = 5
GROWTH_ROUNDS = 2
GROWTH_TARGET = 11
PEER_HEADER = """
| Row | Work; compared with | Ours, ms | Other, ms | Ratio | Target | Our peak, MB |
| --- | --- | ---: | ---: | ---: | --- | ---: |"""
GROWTH_HEADER = """
| Row | Ten times the input, ms | The input, ms | Time ratio | Memory ratio | Target |
| --- | ---: | ---: | ---: | ---: | --- |"""


class Row(NamedTuple):
    """One line of a table. `measure` returns its cells, and runs only if the row is chosen."""

    name: str
    measure: Callable[[], list[str]]


def verdict(ratio, target):
    if target is None:
        return ""
    return f"{target}, met" if ratio <= target else f"{target}, **missed**"


def cells(work, ours, other, target, megabytes):
    ratio = ours / other
    figures = [f"{ours:.0f}", f"{other:.0f}", f"{ratio:.3f}" if ratio < 0.1 else f"{ratio:.2f}"]
    return [work, *figures, verdict(ratio, target), f"{megabytes:.0f}"]


class Bench:
    """The workloads, each written into `scratch` when a row first needs it."""

    def __init__(self, scratch, rounds):
        self.scratch = scratch
        self.rounds = rounds
        self._commits = {}

    def against(self, work, directory, ours, other, target):
        jobs = Job(ours, directory), Job(other, directory)
        medians(1, *jobs)  # Warm up.
        mine, theirs = medians(self.rounds, *jobs)
        return cells(work, mine.cpu_milliseconds, theirs.cpu_milliseconds, target, mine.megabytes)

    def fmt(self, *directories):
        return [peer("terraform"), "fmt", "-check", *directories]

    def check(self, directory):
        work = "`check`; `terraform fmt -check`"
        return self.against(work, directory, [OURS, "check"], self.fmt(), 1)

    def check_against_baseline(self, directory, baseline):
        work = "`check`; that of the baseline"
        return self.against(work, directory, [OURS, "check"], [baseline, "check"], 1)

    def source_preview(self, directory):
        work = "`preview --no-values`; `terraform fmt -check`"
        return self.against(work, directory, [OURS, "preview", "--no-values"], self.fmt(), None)

    def preview(self, directory, target):
        work = "`preview` in colour, with values; TFLint"
        return self.against(work, directory, PREVIEW, [peer("tflint")], target)

    def plan(self, plugins):
        result = self.scratch / "plan.json"
        rounds = min(self.rounds, PLAN_ROUNDS)
        if run_isolated("tests.bench.plan", peer("terraform"), plugins.resolve(), rounds, result):
            sys.exit("the plan did not run")
        mine, theirs = (Usage(*figures) for figures in json.loads(result.read_text()))
        work = "`preview` of `examples/vpc`; one `terraform plan` with no network"
        return cells(work, mine.cpu_milliseconds, theirs.cpu_milliseconds, 0.03, mine.megabytes)

    def commits(self, repository, baseline, summary):
        """Wall times over a repository's last commits. `summary` makes one figure of them."""
        if repository not in self._commits:
            self._commits[repository] = list(self._time_commits(repository, baseline))
        mine, theirs = zip(*self._commits[repository], strict=True)
        times = [summary(run.wall_milliseconds for run in runs) for runs in (mine, theirs)]
        which = "Median" if summary is median else "Longest"
        work = f"{which} wall time of `preview -r --since` on {COMMITS} commits; the baseline's"
        return cells(work, *times, 0.33, max(run.megabytes for run in mine))

    def _time_commits(self, repository, baseline):
        top = self.scratch / "commits"
        git(self.scratch, "clone", "--shared", repository.resolve(), top)
        arguments = ["preview", "-r", "--since", "HEAD~1"]
        for number in range(COMMITS):
            if number:
                git(top, "checkout", "--force", "HEAD~1")
            yield [once(Job([program, *arguments], top)) for program in (OURS, baseline)]

    @cached_property
    def one_module(self):
        return write_files(self.scratch / "one", build_module("0/0", 400, overridden=True))

    def no_override(self):
        directory = write_files(self.scratch / "plain", build_module("0/0", 400, overridden=False))
        work = "`check`, no override file; `import click`"
        other = [sys.executable, "-c", "import click"]
        return self.against(work, directory, [OURS, "check"], other, 1.3)

    @cached_property
    def tree_usage(self):
        """That of `check -r`, of the same on one core and so with no workers, and of the peer."""
        top = self.scratch / "tree"
        fmt = self.fmt(*write_monorepo(top, 500, 60))
        check = [OURS, "check", "-r"]
        jobs = Job(check, top), Job(check, top, one_core=True), Job(fmt, top)
        medians(1, *jobs)  # Warm up.
        return medians(self.rounds, *jobs)

    def tree(self):
        mine, _, theirs = self.tree_usage
        work = "`check -r`, 500 modules; `fmt -check` on the 50 overridden"
        return cells(work, mine.cpu_milliseconds, theirs.cpu_milliseconds, 1.3, mine.megabytes)

    def tree_on_one_core(self):
        _, alone, theirs = self.tree_usage
        work = "The same, with tfoverride on one core"
        return cells(work, alone.cpu_milliseconds, theirs.cpu_milliseconds, 1.3, alone.megabytes)

    def tree_by_the_clock(self):
        mine, _, theirs = self.tree_usage
        work = "Wall time of `check -r`; of `fmt -check` on the 50 overridden"
        return cells(work, mine.wall_milliseconds, theirs.wall_milliseconds, None, mine.megabytes)

    def gain_of_workers(self):
        mine, alone, _ = self.tree_usage
        work = "Wall time of `check -r`; of the same on one core"
        return cells(work, mine.wall_milliseconds, alone.wall_milliseconds, None, mine.megabytes)

    @cached_property
    def repository(self):
        """The 500 modules in git, with one edit staged: the top, the 50 overridden and the file."""
        top = self.scratch / "repository"
        overridden = write_monorepo(top, 500, 60)
        commit_all(top)
        # As in a clone, the objects are in a pack.
        git(top, "gc", "--quiet")
        edited = overridden[0] / "locals.tf"
        edited.write_text(edited.read_text().replace("0, 32)", "0, 24)", 1))
        git(top, "add", "--all")
        return top, overridden, str(edited.relative_to(top))

    def hook(self):
        top, overridden, edited = self.repository
        work = "The hook, one edited module of 500; `fmt -check` on the 50 overridden"
        return self.against(work, top, [OURS, "hook", "check", edited], self.fmt(*overridden), 0.25)

    def since(self):
        top, overridden, _ = self.repository
        work = "`preview -r --since HEAD`, the same edit; `fmt -check` on the 50 overridden"
        ours = [OURS, "preview", "-r", "--since", "HEAD"]
        return self.against(work, top, ours, self.fmt(*overridden), 0.5)

    def memory_of_roots(self):
        peaks = []
        for roots in (300, 30):
            top = self.scratch / f"roots-{roots}"
            for number in range(roots):
                write_files(top / str(number), build_module(f"0/{number}", 60, overridden=True))
            peaks.append(once(Job([OURS, "check", "-r"], top, one_core=True)).megabytes)
        ratio = peaks[0] / peaks[1]
        work = "`check -r`, memory of 300 overridden roots on one core; of 30"
        return [work, "", "", f"{ratio:.2f}", verdict(ratio, 2), f"{peaks[0]:.0f}"]

    def growth(self, grow, *options):
        jobs = []
        for scale in (10, 1):
            directory = self.scratch / f"{grow.__name__}-{scale}"
            grow(directory, scale)
            # Workers would start for the larger input only.
            jobs.append(Job([*PREVIEW, "-r", *options], directory, one_core=True))
        large, small = medians(min(self.rounds, GROWTH_ROUNDS), *jobs)
        time = large.cpu_milliseconds / small.cpu_milliseconds
        memory = large.megabytes / small.megabytes
        figures = [f"{large.cpu_milliseconds:.0f}", f"{small.cpu_milliseconds:.0f}"]
        return [*figures, f"{time:.1f}", f"{memory:.1f}", verdict(max(time, memory), GROWTH_TARGET)]


def peer_rows(bench, arguments):
    module, baseline, repository = arguments.module, arguments.baseline, arguments.repository
    rows = [
        Row("check", lambda: bench.check(bench.one_module)),
        Row("no-values", lambda: bench.source_preview(bench.one_module)),
        Row("preview", lambda: bench.preview(bench.one_module, 0.17)),
        Row("no-override", bench.no_override),
        Row("tree", bench.tree),
        Row("tree-one-core", bench.tree_on_one_core),
        Row("tree-wall", bench.tree_by_the_clock),
        Row("tree-workers", bench.gain_of_workers),
        Row("hook", bench.hook),
        Row("since", bench.since),
        Row("memory", bench.memory_of_roots),
    ]
    if baseline:
        rows.append(
            Row("baseline", lambda: bench.check_against_baseline(bench.one_module, baseline))
        )
    if repository:
        rows.append(Row("commits", lambda: bench.commits(repository, baseline, median)))
        rows.append(Row("commits-slowest", lambda: bench.commits(repository, baseline, max)))
    if any(arguments.plugins.glob("*/hashicorp/aws")):
        rows.append(Row("plan", lambda: bench.plan(arguments.plugins)))
    if module:
        rows.append(Row("module-check", lambda: bench.check(module)))
        rows.append(Row("module-preview", lambda: bench.preview(module, 0.3)))
    return rows


def editor_rows(bench, module):
    def latency(directory, target):
        figure = editor.latency(directory, bench.rounds)
        work = f"From an edit of `main.tf` to its hints, in {directory.name}, ms"
        return [work, f"{figure:.0f}", verdict(figure, target)]

    def memory(directory):
        first, last = editor.memory(directory)
        work = f"Memory after 1,000 edits, {last:.0f} MB; after 100, {first:.0f} MB"
        return [work, f"{last / first:.2f}", verdict(last / first, 1.1)]

    example = Path(__file__).parents[2] / "examples/vpc"
    rows = [
        Row("editor", partial(latency, example, 50)),
        Row("editor-memory", partial(memory, example)),
    ]
    if module:
        rows.append(Row("module-editor", partial(latency, module, 150)))
        rows.append(Row("module-editor-memory", partial(memory, module)))
    return rows


def growth_rows(bench):
    rows = []
    for axes, options in ((GROWTH, []), (HISTORY, ["--since", "HEAD"])):
        for grow in axes:
            name = "growth-" + grow.__name__.replace("_", "-")
            rows.append(Row(name, partial(bench.growth, grow, *options)))
    return rows


def print_table(header, rows):
    if rows:
        print(header, flush=True)
    for row in rows:
        print("|", " | ".join([row.name, *row.measure()]), "|", flush=True)


def executable(name):
    path = shutil.which(name)
    if path is None:
        raise argparse.ArgumentTypeError(f"{name} is no program")
    return str(Path(path).absolute())


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a name, or a pattern with *")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--module", type=Path, help="add the module-* rows, for this directory")
    parser.add_argument("--baseline", type=executable, help="add a row against another tfoverride")
    parser.add_argument("--repository", type=Path, help="add the commits* rows, for this clone")
    parser.add_argument(
        "--plugins",
        type=Path,
        default=Path(".engines/env/plugins"),
        help="add the plan row, if this mirror has the AWS provider",
    )
    arguments = parser.parse_args()
    if arguments.repository and not arguments.baseline:
        parser.error("--repository needs a --baseline to compare with")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments.rounds)
        tables = {
            PEER_HEADER: peer_rows(bench, arguments),
            editor.HEADER: editor_rows(bench, arguments.module),
            GROWTH_HEADER: growth_rows(bench),
        }
        names = [row.name for rows in tables.values() for row in rows]
        chosen = set()
        for pattern in arguments.rows or ["*"]:
            matching = fnmatch.filter(names, pattern)
            if not matching:
                parser.error(f"no row matches {pattern}; the rows are {', '.join(names)}")
            chosen.update(matching)
        # As an installation does.
        compileall.compile_dir(Path(tfoverride.__file__).parent, quiet=1)
        for header, rows in tables.items():
            print_table(header, [row for row in rows if row.name in chosen])


if __name__ == "__main__":
    main()
