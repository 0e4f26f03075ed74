"""See what Terraform and OpenTofu override files really do.

The names in `__all__` are the whole public API. They load on first use, so that the command
starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfoverride.api import LoadError, Report, analyse, load
    from tfoverride.errors import UsageError
    from tfoverride.report.model import (
        Block,
        Diagnostic,
        Effect,
        Layer,
        Module,
        Place,
        Related,
        Setting,
        Tally,
    )

__version__ = "0.3.0"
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
    "Tally",
    "UsageError",
    "analyse",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'tfoverride' has no attribute {name!r}")
    api = import_module(f"{__name__}.api")
    return getattr(api if hasattr(api, name) else api.model, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
