"""The list of commands, and the groups of options that they are built from."""

import pkgutil
import subprocess
import sys

import pytest
from command import all_commands, flags_of, invoke, run

import wordvane as wv
from wordvane._util.settings import settings_of
from wordvane.cli import commands
from wordvane.cli.app import COMMANDS


@pytest.fixture(scope="module")
def built():
    return all_commands()


def test_every_file_is_a_command_and_help_lists_it_in_full():
    assert {module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)} == set(COMMANDS)
    out, _ = invoke("--help")
    assert [summary for summary in COMMANDS.values() if summary not in out] == []


@pytest.mark.parametrize(("name", "package"), [("tag", "tagger"), ("senses", "senses"), ("contextual", "contextual")])
def test_every_declared_setting_is_an_option(built, name, package):
    options = {option.name for option in built[f"{name} train"].params}
    assert {setting.name for setting in settings_of(getattr(wv, package).Settings)} <= options


@pytest.mark.parametrize("name", ["train", "update", "stability train", "contextual train"])
def test_commands_that_resume_have_the_same_options(built, name):
    assert {"--resume", "--force", "--checkpoint-every", "--no-checkpoint"} <= flags_of(built[name])


@pytest.mark.slow
def test_a_mistyped_command_gets_the_usual_message():
    assert "No such command 'simlar'" in run("simlar", fails=True)[1]


def imported_by(*arguments):
    """Return the modules that a run of the command imports."""
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "
        "from wordvane.cli.app import main; main()"
    )
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    return set(result.stderr.split())


@pytest.mark.slow
def test_only_the_command_that_is_run_is_imported():
    for arguments, expected in [(["--help"], set()), (["similar", "model.wv", "t0w0"], {"similar"})]:
        modules = imported_by(*arguments)
        assert {name for name in COMMANDS if f"wordvane.cli.commands.{name}" in modules} == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_imports_no_numpy(name):
    assert "numpy" not in imported_by(*name.split(), "--help")


@pytest.mark.slow
def test_any_commands_warnings_become_notes(folder):
    script = (
        "import warnings, wordvane; from wordvane.cli.app import main; "
        "wordvane.lost_in = lambda *_: warnings.warn('Lower `min_count`.') or []; main()"
    )
    arguments = [sys.executable, "-c", script, "convert", "model.wv", "-o", "copy.wv"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert result.stderr.startswith("Note: Lower --min-count.\n")
