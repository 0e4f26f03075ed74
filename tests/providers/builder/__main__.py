"""Rebuild the built-in provider index from conda-forge's builds of the providers.

The versions are those of `VERSIONS` in tfoverride/providers/index.py. The same versions always
give the same index.
"""

import argparse
import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.conformance.install import ENGINE_VERSIONS
from tests.providers.builder import answers, names
from tests.providers.builder.shapes import read_resource
from tests.providers.sandbox import run_isolated
from tfoverride.providers import index
from tfoverride.providers.schema_file import SchemaFile

DATA = Path(index.__file__).with_name("data")
SOURCES = {source.split("/")[1]: source for source in index.VERSIONS}


def install(prefix):
    packages = [f"terraform=={ENGINE_VERSIONS['terraform']}"]
    for name, source in SOURCES.items():
        packages.append(f"terraform-provider-{name}=={index.VERSIONS[source]}")
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        sys.exit("micromamba is not on PATH; it is needed to install the providers")
    options = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"]
    if subprocess.run([micromamba, "create", *options, *packages]).returncode:
        sys.exit("micromamba could not install the providers")


def in_isolation(*arguments):
    if run_isolated("tests.providers.builder.worker", *arguments):
        sys.exit(f"could not ask {arguments[2]} about its types")


def build(name, work, jobs):
    """Writes both files of one provider. What `work` already holds is not asked for again."""
    source = SOURCES[name]
    version = index.VERSIONS[source]
    directory = work / f"{name}-{version}"
    directory.mkdir(exist_ok=True)
    schema_path = directory / "schema"
    if not schema_path.exists():
        in_isolation(work / "env", directory, source)
    output = schema_path.read_bytes()
    write(source, "names", names.encode_provider(SchemaFile("output", output), source))

    (schema,) = json.loads(output)["provider_schemas"].values()
    resources = dict(sorted(schema["resource_schemas"].items()))
    missing = [type for type in resources if not (directory / f"{type}.json").exists()]
    shares = [missing[job::jobs] for job in range(min(jobs, len(missing)))]
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda share: in_isolation(work / "env", directory, source, *share), shares))

    lines = []
    coverage = Counter()
    for type, holder in resources.items():
        notes = json.loads((directory / f"{type}.json").read_text(encoding="utf-8"))
        shape = read_resource(holder["block"])
        entry = answers.conclude(shape, notes)
        coverage.update(answers.coverage(shape, entry[1] if entry else {}))
        if entry:
            text = json.dumps(entry, separators=(",", ":"))
            lines.append(f"{index.line_start('resource', type)}{text}\n")
    write(source, "plans", "".join(lines).encode("ascii"))
    for is_top_level, title in [(True, "top-level"), (False, "nested")]:
        definite, doubtful = coverage[is_top_level, True], coverage[is_top_level, False]
        print(f"  {title} arguments with a definite answer: {definite} of {definite + doubtful}")


def write(source, part, text):
    path = DATA / index.file_name(source, part)
    # Builds of zlib compress differently, so a file that says the same is left alone.
    if not path.exists() or gzip.decompress(path.read_bytes()) != text:
        path.write_bytes(gzip.compress(text, mtime=0))
    print(f"{path.name}: {len(text.splitlines())} types, {path.stat().st_size} bytes", flush=True)


def remove_other_versions():
    wanted = {
        index.file_name(source, part) for source in index.VERSIONS for part in ("names", "plans")
    }
    for path in DATA.iterdir():
        if path.name not in wanted:
            path.unlink()


def main():
    parser = argparse.ArgumentParser("python -m tests.providers.builder", description=__doc__)
    add = parser.add_argument
    add("providers", metavar="NAME", nargs="*", help="such as aws; default: all")
    add("--jobs", metavar="N", type=int, default=2, help="how many providers run at once")
    add("--work", metavar="DIR", type=Path, help="keep the answers here, and go on from them")
    arguments = parser.parse_args()
    if unknown := set(arguments.providers) - SOURCES.keys():
        parser.error(f"not in the index: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        if not (work / "env").exists():
            install(work / "env")
        for name in arguments.providers or SOURCES:
            build(name, work, arguments.jobs)
    remove_other_versions()


if __name__ == "__main__":
    main()
