"""`tfoverride fetch`

An engine does the downloading. Its `get`, run on a root that has only one call, takes every kind of
source with the user's own credentials and mirrors. It needs no provider, backend or input.
"""

import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import parse_qs

import click

from tfoverride.cli import shared
from tfoverride.cli.console import emit, say
from tfoverride.engines import ENGINES
from tfoverride.errors import UsageError
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.configuration import Configuration
from tfoverride.module import discover
from tfoverride.module.cache import Cache
from tfoverride.module.remote import Remote, absolute_path, parts_of
from tfoverride.module.resolver import ModuleResolver
from tfoverride.options import Options
from tfoverride.records import replace
from tfoverride.roots import select
from tfoverride.roots.changes import Reach
from tfoverride.schedule import Roots
from tfoverride.wording import count
from tfoverride.workspace.base import Unreadable
from tfoverride.workspace.disk import Disk

_PROGRAMS = {"terraform": "terraform", "opentofu": "tofu"}
_AT_ONCE = 4
_CALL = "fetched"
_PACKAGE = f".terraform/modules/{_CALL}"
# We ask for this subdirectory, which no package has. The engine then stops once it has the package,
# and does not go on to download the modules that it calls, which the cache may have already.
_NOWHERE = "tfoverride-nowhere"
# These are meant for the user's own root and repository, and would lead the engine there.
_NOT_PASSED_ON = re.compile(r"TF_(DATA_DIR|CLI_ARGS|LOG|WORKSPACE)|GIT_(DIR|WORK_TREE|INDEX_FILE)")
_DEFAULTS = {"CHECKPOINT_DISABLE": "1", "GIT_TERMINAL_PROMPT": "0"}
_EXACT_VERSION = r"\s*=?\s*v?\d[^,]*"
# Backup tools pass over a directory that has this. The cache may also be inside a repository.
_CACHE_FILES = {
    discover.CACHE_TAG: "Signature: 8a477f597d28d172789f06886806bc55\n",
    ".gitignore": "*\n",
}


class _DownloadFailed(Exception):
    """The message is the engine's reason, which may quote credentials."""


class _Needs(NamedTuple):
    """The remote modules of one root, as far as the modules at hand tell.

    `engines` are those that may download them, the best first. `unknown` has the places of the
    sources that cannot be worked out.
    """

    remotes: set[Remote]
    engines: tuple[str, ...]
    unknown: set[str]


@click.command("fetch", cls=shared.Command)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@shared.since_option
@shared.recursive_option
def command(
    paths: tuple[str, ...],
    since: str | None,
    recursive: bool,
    disk: Disk,
    options: Options,
) -> int:
    """Download remote modules, so that previews see inside them.

    Terraform or OpenTofu gets each module that is called without or with the overrides, and with
    --since at either revision. They go into a cache, which $TFOVERRIDE_CACHE_DIR can move.
    """
    # A cancelled CI job then ends as Ctrl-C does, and the temporary files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    fetcher = _Fetcher(disk)
    # A module that has arrived may call others.
    while True:
        with Disk(disk.environment) as fresh:
            fresh.reads_settings = disk.reads_settings
            directories = select.directories_of(fresh, paths)
            change = shared.change_since(fresh, directories[0], since)
            roots = Roots(fresh, options, directories[0], change)
            needs = _all_needs(roots, directories, recursive)
            if not fetcher.fetch(needs):
                return fetcher.conclude(fresh, needs)


def _all_needs(roots: Roots, directories: list[str], recursive: bool) -> list[_Needs]:
    """Those of each root that a preview of these directories may load, at each revision."""
    revisions = roots.revisions
    if revisions is None:
        if recursive:
            directories = select.modules_below(roots.workspace, directories, [], roots.prescan)
        return roots.each(roots.prescan.with_stacks_expanded(directories), _needs_of_root)
    reached = {
        name
        for directory in directories
        for name, reach in roots.scope(directory, recursive, []).reached.items()
        if reach is Reach.YES or revisions.reads_a_changed_file(roots.loader.load(name).unmasked())
    }

    def at_both(root: Configuration) -> list[_Needs]:
        change = revisions.pair(root)
        return [_needs_of_root(change.old), _needs_of_root(change.new)]

    deleted = set(filter(revisions.change.deletes, reached))
    gone = roots.each(deleted, _needs_of_root, loader=revisions.counterparts.old)
    return [needs for pair in roots.each(reached - deleted, at_both) for needs in pair] + gone


def _needs_of_root(root: Configuration) -> _Needs:
    engines = (root.root.engine.name, *(() if root.options.engine else ENGINES))
    needs = _Needs(set(), engines, set())
    if unit := root.setup.unit:
        needs.remotes.update(unit.remotes)
        source = unit.settings.get("terraform.source") if unit.why_unknown else None
        if source and not source.value.is_known:
            needs.unknown.add(source.at.place)
    for side in (root.before, root.after):
        for call in _calls_below(side.root):
            for block in call.merge.of_type("module"):
                try:
                    needs.remotes.update(filter(None, [call.remote(block)]))
                except Unreadable:
                    needs.unknown.add(block.first_block.header.place)
    # For a directory of this machine, `init` makes only a link.
    return needs._replace(remotes={r for r in needs.remotes if not absolute_path(r.source)})


def _calls_below(call: ModuleCall) -> Iterator[ModuleCall]:
    yield call
    for block in call.merge.of_type("module"):
        child = call.child(block)
        if isinstance(child, ModuleCall):
            yield from _calls_below(child)


class _Fetcher:
    """Downloads each package once. Several processes may fill one cache at the same time."""

    def __init__(self, disk: Disk) -> None:
        self._cache = Cache(disk)
        kept = {name: v for name, v in disk.environment.items() if not _NOT_PASSED_ON.match(name)}
        self._environment = _DEFAULTS | kept
        self._running: set[subprocess.Popen[str]] = set()
        self._fetched: set[str] = set()
        self._failed: set[Remote] = set()

    def fetch(self, needs: list[_Needs]) -> bool:
        """Whether there was anything left to try.

        If one call of a package fails, the next round takes another, which may have credentials.
        """
        jobs: dict[str, tuple[Remote, str]] = {}
        for remotes, engines, _ in needs:
            for remote in sorted(remotes - self._failed):
                key = self._cache.key(remote)
                if not (key in self._fetched or self._cache.find(remote, only_pinned=True)):
                    jobs.setdefault(key, (remote, self._program(engines)))
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            try:
                list(pool.map(lambda job: self._try(*job), jobs.values()))
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                for process in list(self._running):
                    process.terminate()
        return bool(jobs)

    def conclude(self, disk: Disk, needs: list[_Needs]) -> int:
        """Name the modules that still cannot be read, and print the counts. Returns the status."""
        remotes = {remote for each in needs for remote in each.remotes}
        unknown = {place for each in needs for place in each.unknown}
        resolver = ModuleResolver(disk, ".")
        for remote in sorted(remotes - self._failed):
            try:
                resolver.fetched(remote, "it is not in the cache")
            except Unreadable as cause:
                self._fail(remote, cause)
        for place in sorted(unknown):
            why = "the source or the version is not known; --var can give a value"
            say(f"error: cannot fetch {place}: {why}")
        failures = len(self._failed) + len(unknown)
        cached = set(map(self._cache.key, remotes - self._failed)) - self._fetched
        if remotes or failures:
            fetched = count(len(self._fetched), "module")
            failed = f", {failures} failed" if failures else ""
            emit(f"{fetched} fetched, {len(cached)} already in the cache{failed}.\n")
        else:
            emit("No remote modules to fetch.\n")
        return int(failures > 0)

    def _program(self, engines: tuple[str, ...]) -> str:
        names = list(dict.fromkeys(_PROGRAMS[engine] for engine in engines))
        for name in names:
            if program := shutil.which(name, path=self._environment.get("PATH")):
                return program
        wanted = " or ".join(f"`{name}`" for name in names)
        raise UsageError(f"fetch needs an engine to do the downloading, and PATH has no {wanted}")

    def _fail(self, remote: Remote, cause: Exception) -> None:
        self._failed.add(remote)
        say(f"error: cannot fetch {remote.shown}: {remote.without_credentials(str(cause))}")

    def _try(self, remote: Remote, program: str) -> None:
        say(f"fetching {remote.shown}")
        # The root and the clone both hold the source's credentials, so neither is in the cache.
        with TemporaryDirectory(prefix="tfoverride-", ignore_cleanup_errors=True) as root:
            try:
                below, version = self._download(remote, program, Path(root))
            except _DownloadFailed as cause:
                self._fail(remote, cause)
                return
            self._store(remote, Path(root, _PACKAGE), below, version)
        self._fetched.add(self._cache.key(remote))
        if version not in remote.constraint:
            say(f"{remote.shown} is {version}")

    def _download(self, remote: Remote, program: str, root: Path) -> tuple[str, str]:
        """Where in the package `remote.subdirectory` starts, and the version that was chosen."""
        location, mark, query = remote.source.partition("?")
        address = re.split(r"(?<!:)(?<!:/)//", location)[0].rstrip("/")
        call = {"source": f"{address}//{_NOWHERE}{mark}{query}", "version": remote.constraint}
        stub = {"module": {_CALL: {name: text for name, text in call.items() if text}}}
        (root / "main.tf.json").write_text(json.dumps(stub), encoding="utf-8")
        # A version manager picks the engine by the working directory, so that stays the user's.
        with subprocess.Popen(
            [program, f"-chdir={root}", "get", "-no-color"],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            self._running.add(process)
            output, problems = process.communicate()
            self._running.discard(process)
        # A registry may say that the module is in a subdirectory of its package.
        found = re.search(
            rf"(?m)^- {_CALL} in {_PACKAGE}(.*)/{_NOWHERE}$", output.replace("\\", "/")
        )
        if not (found or re.search(rf'{_NOWHERE}"\s+not\s+found', problems)):
            raise _DownloadFailed(_reason(problems) or f"{program} downloaded nothing")
        if Path(root, _PACKAGE).is_symlink():
            raise _DownloadFailed("it is a directory of this machine")
        below = found[1] if found else ""
        if "*" in (pattern := parts_of(remote.source)[1]):
            matches = glob(pattern, root_dir=root / f"{_PACKAGE}{below}")
            if len(matches) != 1:
                raise _DownloadFailed(f"`{pattern}` matches {count(len(matches), 'path')} in it")
            below += f"/{matches[0]}"
        chosen = re.search(rf"(?m)^Downloading \S+ (\S+) for {_CALL}\.\.\.$", output)
        return below, chosen[1] if chosen else ""

    def _is_pinned(self, remote: Remote, top: Path) -> bool:
        """Whether the call asks for one version, a tag or a commit."""
        if discover.is_registry(remote.source):
            return re.fullmatch(_EXACT_VERSION, remote.constraint) is not None
        refs = parse_qs(parts_of(remote.source)[2]).get("ref")
        if not (refs and (top / ".git").exists()):
            return False
        # Only the clone can tell a tag from a branch.
        command = ["git", "show-ref", "--head"]
        done = subprocess.run(command, cwd=top, env=self._environment, capture_output=True)
        ref = re.escape(refs[0].removeprefix("refs/").removeprefix("tags/"))
        listing = os.fsdecode(done.stdout)
        is_branch = re.search(rf"(?m) refs/remotes/origin/{ref}$", listing)
        return not is_branch and bool(re.search(rf"(?m)^{ref}\w* HEAD$| refs/tags/{ref}$", listing))

    def _store(self, remote: Remote, top: Path, below: str, version: str) -> None:
        """Copy a package into the cache, and then point at it. Each part appears all at once."""
        cache = self._cache
        os.makedirs(cache.packages, exist_ok=True)
        with TemporaryDirectory(prefix=".staging-", dir=cache.directory) as staging:

            def write(path: Path, text: str) -> None:
                path.parent.mkdir(exist_ok=True)
                Path(staging, "file").write_bytes(os.fsencode(text))
                Path(staging, "file").replace(path)

            for file, text in _CACHE_FILES.items():
                write(Path(cache.directory, file), text)
            copy = Path(staging, "package")
            shutil.copytree(top, copy, True, shutil.ignore_patterns(".git", ".hg"))
            paths = sorted(copy.rglob("*"))
            if any(discover.is_override(path.name) for path in paths):
                Path(cache.overrides_marker).touch()
            name = f"{_name(remote, version)}-{_digest(copy, paths)}"
            try:
                copy.rename(Path(cache.packages, name))
            except OSError:
                # An earlier run, or another one just now, has stored the same files.
                if not Path(cache.packages, name).is_dir():
                    raise
            write(Path(cache.pointer(remote, self._is_pinned(remote, top))), name + below)
            if version:
                write(Path(cache.pointer(replace(remote, constraint=version), True)), name + below)


def _name(remote: Remote, version: str) -> str:
    """Reports show paths in the cache, so these say which module and which version."""
    address, _, query = parts_of(remote.source)
    if version:
        words = [address.split("/")[-2], version]
    elif address.startswith("git::"):
        words = [address.split("/")[-1].removesuffix(".git"), *parse_qs(query).get("ref", [])]
    else:
        # Any part of an archive's address may be a token.
        words = ["archive"]
    return "-".join(re.sub(r"[^\w.-]", "-", word, flags=re.ASCII)[:40] for word in words)


def _digest(top: Path, paths: list[Path]) -> str:
    digest = sha256()
    for path in paths:
        if path.is_symlink():
            content = b"link " + os.fsencode(path.readlink())
        else:
            content = b"file " + path.read_bytes() if path.is_file() else b"directory"
        digest.update(os.fsencode(path.relative_to(top)) + b"\0" + sha256(content).digest())
    return digest.hexdigest()[:16]


def _reason(problems: str) -> str:
    """The engine's errors on one line, less what they say of our stub."""
    problems = problems.replace(f"//{_NOWHERE}", "")
    text = re.sub(r"(?m)^ +(on main\.tf\.json .*|\d+: .*)$", "", problems)
    text = " ".join(re.sub(r"(?m)^Error: (.*)", r"\1.", text).split())
    text = re.sub(rf'(?<=[Mm]odule) "{_CALL}"( \([^)]*\))?', "", text)
    return re.sub(r'^.*? module source code from "\S*": ', "", text)
