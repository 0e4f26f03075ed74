"""Roots come from the call graph, and each is let go before the next."""

import gc
import weakref
from itertools import permutations

import pytest

from tfoverride.compare.analysis import compare_overrides
from tfoverride.options import Options
from tfoverride.schedule import Roots
from tfoverride.workspace.disk import Disk

# Alone, this module fails. With its caller's input it does not.
LEAF = """
variable "zones" { default = ["a", "b"] }
output "second" { value = var.zones[1] }
"""
LEAF_OVERRIDE = 'variable "zones" { default = ["a"] }'


@pytest.mark.parametrize(("root", "middle", "leaf"), list(permutations("abc")))
def test_no_name_or_order_changes_the_verdict(root, middle, leaf, module, run):
    module(
        {
            f"{root}/main.tf": f'module "m" {{ source = "../{middle}" }}',
            f"{middle}/main.tf": f'module "m" {{\nsource = "../{leaf}"\nzones = ["x", "y"]\n}}',
            # A call in a comment closes a cycle that is not there.
            f"{leaf}/main.tf": f'{LEAF}/*\nmodule "m" {{\nsource = "../{root}"\n}}\n*/',
            f"{leaf}/override.tf": LEAF_OVERRIDE,
        }
    )
    assert run("check", leaf).status == 1
    for arguments in (["-r"], [leaf, root], [root, leaf], [leaf, middle, root]):
        assert run("check", *arguments).status == 0, arguments
    assert run("preview", "-r").status == 0


def test_root_is_freed_before_the_next_even_with_the_collector_off(module):
    files = {"main.tf": LEAF, "override.tf": LEAF_OVERRIDE}
    module({f"{root}/{name}": text for root in "abc" for name, text in files.items()})
    earlier = []

    def count_alive(configuration):
        alive = sum(reference() is not None for reference in earlier)
        compare_overrides(configuration)
        earlier.append(weakref.ref(configuration.after))
        return alive

    disk = Disk()
    gc.disable()
    try:
        alive = Roots(disk, Options()).each("abc", count_alive)
    finally:
        gc.enable()
    assert alive == [0, 0, 0]
