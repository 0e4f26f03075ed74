"""Has an engine download one package, and puts that in the cache.

`get`, run on a root that has only the call, takes every kind of source with the user's own
credentials and mirrors. It needs no provider, backend or input.
"""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qs

from tfoverride.module import discover
from tfoverride.module.cache import Cache
from tfoverride.module.remote import Remote, parts_of

_CALL = "fetched"
_PACKAGE = f".terraform/modules/{_CALL}"
# These are meant for the user's own root and repository, and would lead the engine there.
_NOT_PASSED_ON = re.compile(r"TF_(DATA_DIR|CLI_ARGS|LOG|WORKSPACE)|GIT_(DIR|WORK_TREE|INDEX_FILE)")
_DEFAULTS = {"CHECKPOINT_DISABLE": "1", "GIT_TERMINAL_PROMPT": "0"}
_EXACT_VERSION = r"\s*=?\s*v?\d[^,]*"
# Backup tools pass over a directory that has this. The cache may also be inside a repository.
_CACHE_FILES = {
    discover.CACHE_TAG: "Signature: 8a477f597d28d172789f06886806bc55\n",
    ".gitignore": "*\n",
}


class DownloadFailed(Exception):
    """The message is the engine's reason, which may quote credentials."""


class Downloader:
    """Fills one cache. Several threads, and several processes, may do so at once."""

    def __init__(self, cache: Cache, environment: Mapping[str, str]) -> None:
        self._cache = cache
        kept = {name: text for name, text in environment.items() if not _NOT_PASSED_ON.match(name)}
        self._environment = _DEFAULTS | kept
        self._running: set[subprocess.Popen[str]] = set()

    def download(self, remote: Remote, program: str) -> str:
        """The version that a registry chose, if any. Raises `DownloadFailed`."""
        # The root and the clone both hold the source's credentials, so neither is in the cache.
        with TemporaryDirectory(prefix="tfoverride-", ignore_cleanup_errors=True) as root:
            output, problems = self._get(remote, program, Path(root))
            # `get` also fails for a module that it has downloaded, as over `required_version`.
            found = re.search(rf"(?m)^- {_CALL} in (.*?)/?$", output.replace("\\", "/"))
            if found is None:
                raise DownloadFailed(_reason(problems) or f"{program} downloaded nothing")
            top = Path(root, _PACKAGE)
            if top.is_symlink() or not f"{found[1]}/".startswith(f"{_PACKAGE}/"):
                raise DownloadFailed("it is a directory of this machine")
            # A registry may say that the module is in a subdirectory of its package.
            below = found[1].removeprefix(_PACKAGE)
            if remote.subdirectory:
                below = below.removesuffix(os.path.normpath(remote.subdirectory).replace("\\", "/"))
            chosen = re.search(rf"(?m)^Downloading \S+ (\S+) for {_CALL}\.\.\.$", output)
            version = chosen[1] if chosen else ""
            path = self._store(top, _name(remote, version)) + below
            self._point(remote, self._is_pinned(remote, top), path)
            if version:
                self._point(remote._replace(constraint=version), True, path)
            return version

    def stop(self) -> None:
        for process in list(self._running):
            process.terminate()

    def _get(self, remote: Remote, program: str, root: Path) -> tuple[str, str]:
        call = {"source": remote.source, "version": remote.constraint}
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
            streams = process.communicate()
            self._running.discard(process)
        return streams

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

    def _store(self, top: Path, name: str) -> str:
        """Copy a package into the cache, where it appears all at once. Returns its name there."""
        packages = Path(self._cache.packages)
        packages.mkdir(parents=True, exist_ok=True)
        for file, text in _CACHE_FILES.items():
            self._write(os.path.join(self._cache.directory, file), text)
        with TemporaryDirectory(prefix=".staging-", dir=self._cache.directory) as staging:
            copy = Path(staging, "package")
            shutil.copytree(top, copy, True, shutil.ignore_patterns(".git", ".hg"))
            paths = sorted(copy.rglob("*"))
            if any(discover.is_override(path.name) for path in paths):
                Path(self._cache.overrides_marker).touch()
            name = f"{name}-{_digest(copy, paths)}"
            try:
                copy.rename(packages / name)
            except OSError:
                # An earlier run, or another one just now, has stored the same files.
                if not (packages / name).is_dir():
                    raise
        return name

    def _point(self, remote: Remote, is_pinned: bool, path: str) -> None:
        self._write(self._cache.pointer(remote, is_pinned), path)

    def _write(self, path: str, text: str) -> None:
        Path(path).parent.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".staging-", dir=self._cache.directory) as staging:
            Path(staging, "file").write_bytes(os.fsencode(text))
            Path(staging, "file").replace(path)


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
    text = re.sub(r"(?m)^ +(on main\.tf\.json .*|\d+: .*)$", "", problems)
    text = " ".join(re.sub(r"(?m)^Error: (.*)", r"\1.", text).split())
    text = re.sub(rf'(?<=[Mm]odule) "{_CALL}"( \([^)]*\))?', "", text)
    return re.sub(r'^.*? module source code from "\S*": ', "", text)
