"""Rebuild the built-in provider index from conda-forge's builds of the providers.

The versions are those of `VERSIONS` in tfoverride/providers/index.py, which also describes the
format. The same versions always give the same index.
"""

import argparse
import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tfoverride.engines import TERRAFORM
from tfoverride.providers import index
from tfoverride.providers.schema_file import SchemaFile

DATA = Path(index.__file__).parent / "data"


def install(prefix):
    packages = [f"terraform=={TERRAFORM.verified_version}"]
    for source, version in index.VERSIONS.items():
        packages.append(f"terraform-provider-{source.split('/')[1]}=={version}")
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        sys.exit("micromamba is not on PATH; it is needed to install the providers")
    options = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"]
    if subprocess.run([micromamba, "create", *options, *packages]).returncode:
        sys.exit("micromamba could not install the providers")


def ask_terraform(prefix, module):
    """The output of `providers schema -json` for a module that requires every indexed provider."""
    requirements = {
        source.split("/")[1]: {"source": source, "version": version}
        for source, version in index.VERSIONS.items()
    }
    module.mkdir()
    settings = {"terraform": {"required_providers": requirements}}
    (module / "main.tf.json").write_text(json.dumps(settings), encoding="utf-8")

    def terraform(*arguments):
        command = [prefix / "bin" / "terraform", *arguments]
        # A provider calls an argument optional if an environment variable happens to supply it.
        environment = {"HOME": str(module), "CHECKPOINT_DISABLE": "1"}
        done = subprocess.run(command, cwd=module, env=environment, capture_output=True)
        if done.returncode:
            sys.exit(f"terraform {arguments[0]} failed:\n{done.stderr.decode()}")
        return done.stdout

    terraform("init", f"-plugin-dir={prefix / 'plugins'}")
    return terraform("providers", "schema", "-json")


def encode_type(schema):
    positions = {}

    def add(body):
        attributes = {name: letters(body.attributes[name]) for name in sorted(body.attributes)}
        block_types = {name: add(body.block_types[name]) for name in sorted(body.block_types)}
        text = json.dumps([body.nesting, attributes, block_types], separators=(",", ":"))
        return positions.setdefault(text, len(positions))

    add(schema)
    bodies = ",".join(positions)
    return f"[{json.dumps(schema.has_hidden_defaults)},[{bodies}]]"


def letters(attribute):
    return "".join(letter for letter, flag in index.FLAGS.items() if getattr(attribute, flag))


def encode_provider(schema_file, source):
    lines = []
    # In order of name, a data source follows the resource that it repeats, and compresses well.
    types = sorted(schema_file.types(source), key=lambda type: type[::-1])
    for block_type, name in [("provider", ""), *types]:
        schema = schema_file.find(source, block_type, name)
        lines.append(index.line_start(block_type, name) + encode_type(schema) + "\n")
    return "".join(lines).encode("ascii")


def write(schema_file):
    DATA.mkdir(exist_ok=True)
    stale = set(DATA.iterdir())
    for source in index.VERSIONS:
        path = DATA / index.file_name(source)
        stale.discard(path)
        text = encode_provider(schema_file, source)
        # Builds of zlib compress differently, so a file that says the same is left alone.
        if not path.exists() or gzip.decompress(path.read_bytes()) != text:
            path.write_bytes(gzip.compress(text, mtime=0))
        print(f"{path.name}: {len(text.splitlines())} types, {path.stat().st_size} bytes")
    for path in stale:
        path.unlink()


def main():
    parser = argparse.ArgumentParser("python -m tests.providers.build_index", description=__doc__)
    parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        install(scratch / "env")
        output = ask_terraform(scratch / "env", scratch / "module")
    write(SchemaFile("output", output))


if __name__ == "__main__":
    main()
