"""Upgrades of terraform-aws-vpc: `fetch` and `preview --since` against a real plan."""

import argparse
import os
import re
import sys
from collections import Counter
from pathlib import Path

from tests.conformance import product
from tests.conformance.aws_state import PROVIDER, Terraform
from tests.conformance.revisions import commit
from tests.fetch.library import Library, git
from tests.providers.sandbox import sandbox

UPGRADES = [("v3.19.0", "v4.0.2"), ("v4.0.2", "v5.21.0"), ("v5.0.0", "v6.6.0")]
# Those only add. This one also renames its call and edits its inputs, to get every other action.
UPGRADES.append(("v3.19.0", "v6.6.0"))
INPUTS = """
  name                          = "app"
  cidr                          = "10.0.0.0/16"
  secondary_cidr_blocks         = ["10.1.0.0/16"]
  azs                           = ["eu-west-1a", "eu-west-1b"]
  public_subnets                = ["10.0.0.0/24", "10.0.1.0/24"]
  private_subnets               = ["10.0.2.0/24", "10.0.3.0/24"]
  database_subnets              = ["10.0.4.0/24", "10.0.5.0/24"]
  elasticache_subnets           = ["10.0.6.0/24", "10.0.7.0/24"]
  redshift_subnets              = ["10.0.8.0/24", "10.0.9.0/24"]
  intra_subnets                 = ["10.0.10.0/24", "10.0.11.0/24"]
  enable_nat_gateway            = true
  enable_vpn_gateway            = true
  enable_dhcp_options           = true
  public_dedicated_network_acl  = true

  create_database_subnet_route_table = true
  create_database_nat_gateway_route  = true
"""
_ACTIONS = {"added": "create", "removed": "delete", "replaced": "replace", "moved": "move"}


def released(checkout, library):
    """Copy each version, less the arguments that the provider of today no longer has."""
    for tag in sorted({tag for pair in UPGRADES for tag in pair}):
        names = git(checkout, "ls-tree", "--name-only", tag).split()
        files = {}
        for name in (name for name in names if name.endswith(".tf")):
            text = git(checkout, "show", f"{tag}:{name}")
            text = re.sub(r"(?m)^ +enable_classiclink\w* += .*$", "", text)
            files[name] = re.sub(r"(?m)^  vpc = true$", '  domain = "vpc"', text)
        library.release(tag, files)


def write(directory, library, side):
    calls = [
        f'module "upgrade{number}" {{\n  source = "{library.source(tags[side])}"{INPUTS}}}\n'
        for number, tags in enumerate(UPGRADES)
    ]
    last = f"upgrade{len(calls) - 1}"
    if side == 0:
        calls[-1] = calls[-1].replace(last, f"{last}_before")
    else:
        edited = calls[-1].replace(', "10.0.7.0/24"', "").replace("10.0.11.0", "10.0.12.0")
        calls[-1] = f"{edited}moved {{\n from = module.{last}_before\n to = module.{last}\n}}\n"
    (directory / "main.tf").write_text(PROVIDER + "".join(calls), encoding="utf-8")


def compare(engines, checkout, place):
    """Whether the same instances are added, removed, moved and replaced."""
    library = Library(place.home / "vpc")
    released(checkout, library)
    directory = place.home / "root"
    directory.mkdir()
    (directory / ".gitignore").write_text(".terraform\nplan\n*.tfstate*\n", encoding="utf-8")
    write(directory, library, 0)
    commit(directory)
    write(directory, library, 1)
    os.environ["PATH"] = f"{engines / 'env' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["TFOVERRIDE_CACHE_DIR"] = str(place.home / "cache")
    fetched = product.run("fetch", "--since", "HEAD", directory=directory)
    assert fetched.status == 0, fetched.errors
    effects = product.preview(directory, ["--since", "HEAD"])["modules"][0]["effects"]

    # The engine needs git.
    place.environment["PATH"] = os.environ["PATH"]
    terraform = Terraform(engines, place, directory)
    write(directory, library, 0)
    terraform.install_modules()
    unsettled = terraform.pretend_to_apply()
    write(directory, library, 1)
    terraform.install_modules()
    planned = terraform.actions()

    # The engine gives a deleted object the address that a move takes it to.
    ours = {each["address"].replace("_before", ""): each for each in effects}
    is_same = True
    for number, tags in enumerate(UPGRADES):
        table = Counter()
        for address in sorted({*planned, *ours}):
            if address.startswith(f"module.upgrade{number}.") and ".data." not in address:
                theirs = planned.get(address, "nothing")
                action = ours[address]["action"] if address in ours else "nothing"
                if theirs == "update" and number == len(UPGRADES) - 1:
                    theirs = "move"
                table[theirs, action] += 1
                if action == "may-change":
                    print(f"{address} may change; the engine: {theirs}")
                if _ACTIONS.get(action) != (theirs if theirs in _ACTIONS.values() else None):
                    print(f"{address}: the engine: {theirs}; tfoverride: {action}")
                    is_same = False
        print(" to ".join(tags), *(f"{n} {a}/{b};" for (a, b), n in sorted(table.items())))
    print(f"{len(unsettled)} objects change even with no edit", *sorted(unsettled))
    return is_same


def main():
    parser = argparse.ArgumentParser("tests.conformance.upgrades", description=__doc__)
    parser.add_argument("engines", type=Path)
    parser.add_argument("checkout", type=Path, help="a clone of terraform-aws-vpc, with its tags")
    arguments = parser.parse_args()
    with sandbox() as place:
        sys.exit(0 if compare(arguments.engines.resolve(), arguments.checkout, place) else 1)


if __name__ == "__main__":
    main()
