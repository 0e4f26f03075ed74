"""Source addresses of providers: `[HOST/]NAMESPACE/NAME`."""

from functools import lru_cache

BUILT_IN = "builtin/terraform"
_PUBLIC_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")


@lru_cache(maxsize=256)
def short_source(source: str) -> str:
    """`NAMESPACE/NAME`. The host is left out, as the engines' registries differ."""
    parts = source.lower().split("/")
    if len(parts) == 1:
        return f"hashicorp/{parts[0]}"
    return "/".join(parts[-2:])


def full_source(source: str, default_host: str) -> str:
    """`HOST/NAMESPACE/NAME`, by which an engine tells one provider from another."""
    if source.count("/") == 2:
        return source.lower()
    return f"{default_host}/{short_source(source)}"


def is_public(source: str) -> bool:
    """Whether it is in an engine's own registry. Another host may put anything under a name."""
    parts = source.lower().split("/")
    return len(parts) < 3 or parts[0] in _PUBLIC_REGISTRIES
