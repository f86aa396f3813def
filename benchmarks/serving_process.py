"""One serving process for serving.py: it maps a model, answers queries, and prints its private memory.

    python serving_process.py TOOL MODEL QUERIES.json FORKS

With forks, it loads the model and then forks so many workers, which do the rest. Each prints "ready" when it has
answered, and waits for a byte of standard input. It then prints two numbers: its private megabytes after the imports
(or after the fork), and now.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy  # noqa: F401  (it counts among every tool's imports)

Queries = dict[str, list[Any]]


def private_megabytes() -> float:
    sizes = re.findall(r"Private_(?:Clean|Dirty):\s+(\d+)", Path("/proc/self/smaps_rollup").read_text())
    return sum(map(int, sizes)) * 1024 / 1e6


def ask_wordvane(model: Any, queries: Queries) -> None:
    import wordvane as wv

    for word in queries["words"]:
        model[word]
    for word in queries["searches"]:
        model.most_similar(word)
    for words in queries["texts"]:
        model.embed(" ".join(words))
    for history in queries["histories"]:
        wv.recommend(model, [history])


def ask_keyed_vectors(vectors: Any, queries: Queries) -> None:
    for word in queries["words"]:
        vectors[word]
    for word in queries["searches"]:
        vectors.most_similar(word)
    for words in queries["texts"]:
        vectors.get_mean_vector(words)
    for history in queries["histories"]:
        vectors.most_similar(history)


def import_tool(tool: str) -> tuple[Callable[[str], Any], Callable[[Any, Queries], None]]:
    """Import what a user of the tool would, and return its functions for loading and for asking."""
    if tool == "wordvane":
        import wordvane as wv

        return lambda path: wv.load(path, mmap=True), ask_wordvane
    if tool == "gensim":
        from gensim.models import KeyedVectors
    else:
        from wordvane.gensim.models import KeyedVectors
    return lambda path: KeyedVectors.load(path, mmap="r"), ask_keyed_vectors


def report(at_start: float) -> None:
    """Wait until all processes have answered, since a page is shared only while several map it. Then stay alive."""
    os.write(1, b"ready\n")
    os.read(0, 1)
    os.write(1, f"{at_start} {private_megabytes()}\n".encode())
    time.sleep(60)


def main(tool: str, path: str, queries_path: str, forks: str) -> None:
    queries = json.loads(Path(queries_path).read_text())
    load, ask = import_tool(tool)
    at_start = private_megabytes()
    model = load(path)
    if not int(forks):
        ask(model, queries)
        report(at_start)
        return
    for _ in range(int(forks)):
        if os.fork() == 0:
            at_start = private_megabytes()
            ask(model, queries)
            report(at_start)
            os._exit(0)
    for _ in range(int(forks)):
        os.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
