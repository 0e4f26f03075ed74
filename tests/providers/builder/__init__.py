"""Builds the provider index. `docs/providers.md` describes the method."""
