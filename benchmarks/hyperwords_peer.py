"""Levy, Goldberg and Dagan's programs with their defaults: hyperwords_peer.py PYTHON2 PROGRAMS CORPUS FOLDER"""

import os
import subprocess
import sys
from pathlib import Path

python, programs, corpus, folder = (Path(path).absolute() for path in sys.argv[1:])


def run(*command, output="hyperwords.log"):
    with open(folder / output, "wb") as made:
        subprocess.run(command, stdout=made, cwd=folder, check=True, env=os.environ | {"LC_ALL": "C"})


run(python, programs / "corpus2pairs.py", corpus, output="pairs")
run("sh", "-c", "sort -T . pairs | uniq -c", output="counts")
run(python, programs / "counts2vocab.py", "counts")
run(python, programs / "counts2pmi.py", "counts", "pmi")
run(python, programs / "pmi2svd.py", "--dim", "100", "pmi", "svd")
run(python, programs / "svd2text.py", "svd", "hyperwords.txt")
(folder / "pairs").unlink()
