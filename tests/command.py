"""Running the command in tests, and looking at its options."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "wordvane"]


def run(*arguments, fails=False, **options):
    """Run the command as a process, and return its standard output and error. `options` are for subprocess.run."""
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)
    out = result.stdout.decode()
    err = result.stderr.decode()
    assert "Traceback" not in err, err
    assert bool(result.returncode) == fails, err
    return out, err


def invoke(*arguments):
    """Run the command in this process, which is quicker, and return the same. Its errors are raised, not printed."""
    from typer.testing import CliRunner

    from wordvane.cli.app import app

    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout, result.stderr


def all_commands():
    """Return every command and subcommand, as Typer builds it, by its full name."""
    from wordvane.cli.app import COMMANDS, build_command

    commands = {}
    for name in COMMANDS:
        command = build_command(name)
        if hasattr(command, "commands"):
            commands |= {f"{name} {subname}": subcommand for subname, subcommand in command.commands.items()}
        else:
            commands[name] = command
    return commands


def flags_of(command):
    """Return every spelling of a command's options."""
    return {flag for option in command.params for flag in [*option.opts, *option.secondary_opts]}


def files(folder):
    """Return the content of each file in the folder, by name."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
