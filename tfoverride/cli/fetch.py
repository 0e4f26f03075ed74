"""`tfoverride fetch`"""

import shutil
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

import click

from tfoverride.cli import shared
from tfoverride.cli.console import emit, say
from tfoverride.cli.download import Downloader, DownloadFailed
from tfoverride.diagnostics import UsageError
from tfoverride.engines import ENGINES
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.configuration import Configuration
from tfoverride.module.cache import Cache
from tfoverride.module.remote import Remote, absolute_path
from tfoverride.module.resolver import ModuleResolver
from tfoverride.options import Options
from tfoverride.pipeline import Pipeline
from tfoverride.roots import select
from tfoverride.roots.since import find_change
from tfoverride.wording import count
from tfoverride.workspace.base import Unreadable
from tfoverride.workspace.disk import Disk

_PROGRAMS = {"terraform": "terraform", "opentofu": "tofu"}
_AT_ONCE = 4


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
    color: str,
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
            needs = _needs_of(fresh, paths, since, recursive, options)
        if not fetcher.fetch(needs):
            break
    for place in sorted(set[str]().union(*(each.unknown for each in needs))):
        fetcher.fail(place, "the source or the version is not known; --var can give a value")
    emit(f"{fetcher.summary()}\n")
    return int(bool(fetcher.failed))


def _needs_of(
    disk: Disk, paths: Sequence[str], since: str | None, recursive: bool, options: Options
) -> list[_Needs]:
    directories = select.directories_of(disk, paths)
    change = None if since is None else find_change(disk, directories[0], since)
    pipeline = Pipeline(disk, options, directories[0], change)
    return pipeline.for_each_revision(directories, recursive, _needs_of_root)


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
    return needs


def _calls_below(call: ModuleCall) -> Iterator[ModuleCall]:
    yield call
    for block in call.merge.of_type("module"):
        child = call.child(block)
        if isinstance(child, ModuleCall):
            yield from _calls_below(child)


class _Fetcher:
    """Downloads each package once, and keeps the count."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._cache = Cache(disk)
        self._downloader = Downloader(self._cache, disk.environment)
        self._seen: set[Remote] = set()
        self._fetched: set[str] = set()
        self._cached: set[str] = set()
        self.failed: set[str] = set()

    def fetch(self, needs: list[_Needs]) -> bool:
        """Whether anything new has arrived."""
        new: dict[Remote, tuple[str, ...]] = {}
        for each in needs:
            for remote in sorted(each.remotes - self._seen):
                # For a directory of this machine, `init` makes only a link.
                if not absolute_path(remote.source):
                    new.setdefault(remote, each.engines)
        self._seen.update(new)
        packages: dict[str, list[tuple[Remote, str]]] = {}
        for remote, engines in new.items():
            key = self._cache.key(remote)
            if key in self._fetched:
                continue
            if self._cache.find(remote, only_pinned=True):
                self._cached.add(key)
            else:
                packages.setdefault(key, []).append((remote, self._program(engines)))
        self._download(packages)
        with Disk(self._disk.environment) as fresh:
            resolver = ModuleResolver(fresh, ".")
            for remote in new:
                if self._cache.key(remote) in self._fetched | self._cached:
                    try:
                        resolver.fetched(remote, "it is not in the cache")
                    except Unreadable as cause:
                        self.fail(remote.shown, str(cause))
        return not self._fetched.isdisjoint(packages)

    def _download(self, packages: dict[str, list[tuple[Remote, str]]]) -> None:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            jobs = {pool.submit(self._first_of, ways): key for key, ways in packages.items()}
            try:
                for job in as_completed(jobs):
                    if job.result():
                        self._fetched.add(jobs[job])
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                self._downloader.stop()

    def _first_of(self, ways: list[tuple[Remote, str]]) -> bool:
        """The calls of one package may differ in their credentials and their subdirectories."""
        for remote, program in ways:
            say(f"fetching {remote.shown}")
            try:
                version = self._downloader.download(remote, program)
            except DownloadFailed as cause:
                self.fail(remote.shown, remote.without_credentials(str(cause)))
                continue
            if version not in remote.constraint:
                say(f"{remote.shown} is {version}")
            return True
        return False

    def _program(self, engines: Sequence[str]) -> str:
        names = list(dict.fromkeys(_PROGRAMS[engine] for engine in engines))
        for name in names:
            if program := shutil.which(name, path=self._disk.environment.get("PATH")):
                return program
        wanted = " or ".join(f"`{name}`" for name in names)
        raise UsageError(f"fetch needs an engine to do the downloading, and PATH has no {wanted}")

    def fail(self, what: str, why: str) -> None:
        if what not in self.failed:
            self.failed.add(what)
            say(f"error: cannot fetch {what}: {why}")

    def summary(self) -> str:
        if not (self._seen or self.failed):
            return "No remote modules to fetch."
        failed = f", {len(self.failed)} failed" if self.failed else ""
        fetched = count(len(self._fetched), "module")
        return f"{fetched} fetched, {len(self._cached)} already in the cache{failed}."
