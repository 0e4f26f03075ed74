"""Count the names that real modules set and that an override of them would call misspelt.

Each top-level argument and block type of each resource, data source and provider is moved, alone,
from its block into an override. Values play no part in that verdict, so they are left out.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from tfoverride.merge.sources import provider_source
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK
from tfoverride.options import Options
from tfoverride.schedule import Roots
from tfoverride.workspace.disk import Disk


def load(directory):
    return Roots(Disk(), Options(effects=False)).load(str(directory)).root


def distinct_blocks(repository):
    """The provider's source, the block's type and label, and its lines with no values."""
    blocks = set()
    for directory in sorted({path.parent for path in repository.rglob("*.tf")}):
        merge = load(directory)
        for target in merge.targets.values():
            if target.address.type not in (*RESOURCE_TYPES, "provider"):
                continue
            lines = [
                f"{slot.name} = null" if entry.argument else f"{slot.name} {{}}"
                for slot, entry in target.settings().items()
                if not slot.is_meta and len(slot.path) == 1
            ]
            source = provider_source(target, merge.targets.get(TERRAFORM_BLOCK))
            blocks.add((source, target.address.type, target.address.names[0], tuple(lines)))
    return sorted(blocks)


def moved_one_by_one(source, type, label, lines):
    """The merge of a module with a copy of the block for each line, which overrides it."""
    base = []
    override = []
    for position, moved in enumerate(lines):
        if type == "provider":
            header = f'provider "p" {{\nalias = "n{position}"'
        else:
            header = f'{type} "{label}" "n{position}" {{\nprovider = p'
        base += [header, *(line for line in lines if line != moved), "}\n"]
        override += [header, moved, "}\n"]
    settings = {"terraform": {"required_providers": {"p": {"source": source}}}}
    with tempfile.TemporaryDirectory() as name:
        Path(name, "versions.tf.json").write_text(json.dumps(settings))
        Path(name, "main.tf").write_text("\n".join(base))
        Path(name, "override.tf").write_text("\n".join(override))
        return load(name)


def sweep(repository):
    """Prints the counts, and returns the number of moves that were not simply applied."""
    moves = 0
    indexed = 0
    findings = []
    for source, type, label, lines in distinct_blocks(repository):
        merge = moved_one_by_one(source, type, label, lines)
        moves += len(merge.overridden)
        indexed += sum(target.known_schema is not None for target in merge.overridden)
        findings += [f"  {label}: {diagnostic.message}" for diagnostic in merge.diagnostics]
    print(f"{repository.name}: {moves} moves, {indexed} in indexed types, {len(findings)} findings")
    for finding in sorted(set(findings)):
        print(finding)
    return len(findings)


def main():
    parser = argparse.ArgumentParser("python -m tests.providers.sweep", description=__doc__)
    parser.add_argument("repositories", metavar="DIR", nargs="+", type=Path)
    findings = sum(map(sweep, parser.parse_args().repositories))
    sys.exit(1 if findings else 0)


if __name__ == "__main__":
    main()
