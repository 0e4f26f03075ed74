"""A run imports only the features that it uses. Imports are half the time of a small run."""

from tests.test_architecture import loaded_by
from tfoverride.cli.group import COMMANDS, cli


def test_help_does_not_load_the_pipeline():
    loaded = loaded_by("--help")
    assert "tfoverride.cli.group" in loaded
    assert "tfoverride.syntax.parser" not in loaded


def test_help_gives_the_start_of_each_commands_own_help():
    for name, summary in COMMANDS.items():
        command = cli.get_command(None, name)
        assert command.hidden if summary is None else command.help.startswith(summary)


def test_check_loads_neither_the_preview_nor_the_optional_features(module):
    module({"main.tf": "locals { a = 1 }", "override.tf": "locals { a = 2 }"})
    loaded = loaded_by("check")
    assert "tfoverride.pipeline" in loaded
    assert not loaded & {
        "multiprocessing",
        "subprocess",
        "tfoverride.report.preview",
        "tfoverride.report.redact",
        "tfoverride.compare.root_change",
        "tfoverride.roots.settings_reader",
        "tfoverride.terragrunt.config",
    }


def test_preview_loads_deepdiff_only_where_an_element_may_have_moved(module):
    module({"main.tf": "locals { a = { x = 1, y = [1, 2] } }"})
    module({"override.tf": "locals { a = { y = [1] } }"})
    assert not loaded_by("preview") & {"deepdiff", "tfoverride.report.revisions"}
    module({"override.tf": "locals { a = { y = [2] } }"})
    assert "deepdiff" in loaded_by("preview")


def test_output_with_no_terminal_and_no_colour_does_not_load_richs_console(module):
    module({"main.tf": "locals { a = 1 }", "override.tf": "locals { a = 2 }"})
    assert not loaded_by("preview") & {"rich.console", "rich.text"}
    assert "rich.console" in loaded_by("preview", "--color", "always")
