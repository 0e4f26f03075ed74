"""The merge rules, by family. The order is that in which they are asked."""

from importlib import import_module

FAMILIES = {
    "files": "Files and order",
    "matching": "Matching",
    "unmergeable": "What cannot be overridden",
    "json": "JSON",
    "bodies": "Arguments and nested blocks",
    "resources": "Meta-arguments",
    "variables": "Variables and outputs",
    "settings": "The terraform block",
}

for _family in FAMILIES:
    import_module(f"{__name__}.{_family}")
