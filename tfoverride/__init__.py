"""See what Terraform and OpenTofu override files really do.

The names in `__all__` are the whole public API. They load on first use, so that the command
starts fast.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfoverride.api import (
        Block,
        Diagnostic,
        Effect,
        Layer,
        LoadError,
        Module,
        Place,
        Related,
        Report,
        Setting,
        UsageError,
        analyse,
        load,
    )

__version__ = "0.1.0"
__all__ = [
    "Block",
    "Diagnostic",
    "Effect",
    "Layer",
    "LoadError",
    "Module",
    "Place",
    "Related",
    "Report",
    "Setting",
    "UsageError",
    "analyse",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'tfoverride' has no attribute {name!r}")
    from tfoverride import api

    return getattr(api, name)
