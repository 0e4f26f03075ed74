"""The part of a build that runs a provider, and so runs in a network namespace of its own.

With no types it writes the provider's schema. Otherwise it writes a file of notes for each type.
"""

import json
import subprocess
import sys
from pathlib import Path

from tests.providers.builder import setups
from tests.providers.builder.plugin import Plugin
from tests.providers.builder.probing import probe
from tests.providers.builder.shapes import expand, read_resource
from tests.providers.sandbox import sandbox
from tfoverride.providers.index import VERSIONS


def write_schema(place, prefix, directory, source):
    requirement = {source.split("/")[1]: {"source": source, "version": VERSIONS[source]}}
    settings = {"terraform": {"required_providers": requirement}}
    (place.home / "main.tf.json").write_text(json.dumps(settings), encoding="utf-8")

    def terraform(*arguments):
        command = [prefix / "bin" / "terraform", *arguments]
        return subprocess.check_output(command, cwd=place.home, env=place.environment)

    terraform("init", f"-plugin-dir={prefix / 'plugins'}")
    (directory / "schema").write_bytes(terraform("providers", "schema", "-json"))


def write_notes(place, prefix, directory, source, type_names):
    (schema,) = json.loads((directory / "schema").read_bytes())["provider_schemas"].values()
    (binary,) = prefix.glob(f"plugins/*/{source}/{VERSIONS[source]}/*/terraform-provider-*")
    written = setups.configuration(source.split("/")[1])
    plugin = Plugin(binary, expand(read_resource(schema["provider"]["block"]), written), place)
    try:
        for type_name in type_names:
            shape = read_resource(schema["resource_schemas"][type_name]["block"])
            notes = json.dumps(probe(plugin, type_name, shape), default=bytes.decode)
            (directory / f"{type_name}.json").write_text(notes, encoding="utf-8")
    finally:
        plugin.stop()


def main(prefix, directory, source, *type_names):
    with sandbox() as place:
        if type_names:
            write_notes(place, Path(prefix), Path(directory), source, type_names)
        else:
            write_schema(place, Path(prefix), Path(directory), source)


if __name__ == "__main__":
    main(*sys.argv[1:])
