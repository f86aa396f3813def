"""Running the command as a process."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "wordvane"]


def run(*arguments, fails=False, **options):
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)
    out, err = result.stdout.decode(), result.stderr.decode()
    assert "Traceback" not in err, err
    assert bool(result.returncode) == fails, err
    return out, err


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
