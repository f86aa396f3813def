"""Stanford's programs, from text file to saved vectors: glove_peer.py PROGRAMS CORPUS FOLDER THREADS SETTINGS_AS_JSON

Without `glove` in the settings it only counts. It prints the seconds of each program.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

programs, corpus, folder, threads = (*(Path(path).resolve() for path in sys.argv[1:4]), sys.argv[4])
settings = json.loads(sys.argv[5])


def run(name, source, output, *flags):
    flags += tuple(str(part) for flag, value in settings.get(name, {}).items() for part in (f"-{flag}", value))
    began = time.perf_counter()
    with open(folder / source, "rb") as given, open(folder / output, "wb") as made:
        subprocess.run([programs / name, "-verbose", "0", *flags], stdin=given, stdout=made, cwd=folder, check=True)
    print(f"\n{name}: {time.perf_counter() - began:.1f} s", flush=True)


run("vocab_count", corpus, "vocab.txt")
run("cooccur", corpus, "cooccurrence.bin", "-vocab-file", "vocab.txt")
if "glove" in settings:
    run("shuffle", "cooccurrence.bin", "shuffled.bin")
    files = "-input-file", "shuffled.bin", "-vocab-file", "vocab.txt", "-save-file", "vectors"
    run("glove", "vocab.txt", "glove.log", *files, "-threads", threads)
    (folder / "shuffled.bin").unlink()
