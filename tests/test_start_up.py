"""A run imports only the features that it uses. Imports are half the time of a small run."""

from tests.test_architecture import loaded_by


def test_help_does_not_load_the_pipeline():
    loaded = loaded_by("--help")
    assert "tfoverride.cli.merge" in loaded
    assert "tfoverride.syntax.parser" not in loaded
