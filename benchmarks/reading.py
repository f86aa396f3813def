"""Time `Corpus.read` on each kind of source, against an earlier version and against one thread.

    python benchmarks/reading.py en.txt --chinese zh.txt --baseline old/src

The prose is the lower-case text with capitals, commas, full stops, quotes and brackets put in at the rates of edited
English, so its vocabulary grows as that of real text does. The tables hold its lines, and the array its words' ids.
Each time is the median of several readings in one process, after a short one that loads the kernels.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from inspect import signature
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from common import REPEATS, show, show_header
from xopen import xopen

import wordvane as wv

FILES = {
    "prose": "prose.txt",
    "jsonl": "prose.jsonl",
    "csv": "prose.csv",
    "parquet": "prose.parquet",
    "chinese": "chinese.txt",
    "array": "ids.npy",
    "lists": "plain.txt",
}
SEQUENCE_LENGTH = 50  # of the array's rows

# How a word is written, and the share of words that are written so. The rest stay bare.
FORMS = {
    "{},": 0.055,
    "{}.": 0.042,
    "{};": 0.002,
    "{}:": 0.002,
    "{}?": 0.001,
    "“{}": 0.003,
    "{}”": 0.002,
    "{}.”": 0.001,
    "({}": 0.004,
    "{})": 0.004,
    "{}’s": 0.005,
}
NAME_SHARE = 0.1  # of the words that get a capital within a sentence
COMPOUND_SHARE = 0.008  # of the words that a hyphen joins to the next


def punctuate(line: str, random: np.random.Generator) -> str:
    """Return a line of lower-case words as a paragraph of prose."""
    words = line.split()
    forms = random.choice([*FORMS, "{}"], len(words), p=[*FORMS.values(), 1 - sum(FORMS.values())]).tolist()
    are_names = (random.random(len(words)) < NAME_SHARE).tolist()
    spaces = np.where(random.random(len(words)) < COMPOUND_SHARE, "-", " ").tolist()
    pieces = []
    begins_sentence = True
    for word, form, is_name, space in zip(words, forms, are_names, spaces, strict=True):
        pieces.append(form.format(word.capitalize() if begins_sentence or is_name else word))
        pieces.append(space if form == "{}" else " ")
        begins_sentence = "." in form or "?" in form
    return "".join(pieces).rstrip(" -,.") + "."


def first_lines(path: Path, megabytes: float) -> list[str]:
    """Return the whole lines in the first so many megabytes of a file, which may be compressed."""
    with xopen(path, "rb") as file:
        data = file.read(int(megabytes * 1e6))
    return data[: data.rfind(b"\n")].decode().split("\n")


def write_sources(options: argparse.Namespace, folder: Path) -> None:
    """Write the file for each job."""
    import pyarrow as pa
    from pyarrow import parquet

    def write_lines(job: str, lines: list[str]) -> None:
        (folder / FILES[job]).write_text("\n".join(lines) + "\n", encoding="utf-8")

    plain = first_lines(options.english, options.megabytes)
    write_lines("lists", plain)
    word_ids: defaultdict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter((word_ids[word] for line in plain for word in line.split()), np.int64)
    np.save(folder / FILES["array"], ids[: len(ids) - len(ids) % SEQUENCE_LENGTH].reshape(-1, SEQUENCE_LENGTH))

    random = np.random.default_rng(0)
    prose = [punctuate(line, random) for line in plain]
    write_lines("prose", prose)
    rows = [{"id": number, "stars": number % 5 + 1, "text": text} for number, text in enumerate(prose)]
    write_lines("jsonl", [json.dumps(row, ensure_ascii=False) for row in rows])
    with (folder / FILES["csv"]).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    parquet.write_table(pa.Table.from_pylist(rows), folder / FILES["parquet"])
    if options.chinese:
        write_lines("chinese", first_lines(options.chinese, options.megabytes))


def time_reading(job: str, folder: Path, threads: int) -> dict[str, Any]:
    """Read a job's source in this process. Return the median time, and the corpus's size and fingerprint."""
    source: Any = folder / FILES[job]
    if job == "array":
        source = np.load(source)
    elif job == "lists":
        source = [line.split() for line in source.read_text(encoding="utf-8").splitlines()]
    reading: dict[str, Any] = {"column": "text"} if job in ("jsonl", "csv", "parquet") else {}
    if "threads" in signature(wv.Corpus.read).parameters:  # an earlier version takes what there is
        reading["threads"] = threads

    wv.Corpus.read(["A first text, 很短。"] if isinstance(source, Path) else source[:10])
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        corpus = wv.Corpus.read(source, **reading)
        times.append(time.perf_counter() - start)
    return {"seconds": statistics.median(times), "tokens": len(corpus), "fingerprint": corpus.summary.fingerprint}


def time_in_new_process(job: str, folder: Path, threads: int, package_folder: Path | None = None) -> Any:
    """Return what `time_reading` does, for this wordvane or the one in `package_folder`."""
    environment = dict(os.environ)
    if package_folder:
        environment["PYTHONPATH"] = str(package_folder.resolve())
    command = [sys.executable, __file__, "--time", job, str(folder), str(threads)]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def compare(options: argparse.Namespace, folder: Path) -> None:
    """Print a row for each job."""
    times = ["Baseline, s", "One thread, s", f"{options.threads} threads, s"]
    show_header("Source", "M tokens", *times, "Against the baseline", "Against one thread")
    for job in options.only:
        if not (folder / FILES[job]).exists():
            continue
        alone = time_in_new_process(job, folder, 1)
        shared = time_in_new_process(job, folder, options.threads)
        if alone["fingerprint"] != shared["fingerprint"]:
            sys.exit(f"The corpus of {job} depends on the number of threads.")
        seconds = [float("nan"), alone["seconds"], shared["seconds"]]
        if options.baseline:
            seconds[0] = time_in_new_process(job, folder, options.threads, options.baseline)["seconds"]
        gains = [f"{other / shared['seconds']:.2f}×" for other in seconds[:2]]
        show(job, shared["tokens"] / 1e6, *(f"{value:.2f}" for value in seconds), *gains)


def main() -> None:
    if sys.argv[1:2] == ["--time"]:
        job, folder, threads = sys.argv[2:]
        print(json.dumps(time_reading(job, Path(folder), int(threads))))
        return

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("english", type=Path, help="lower-case text with spaces between words, a paragraph to a line")
    parser.add_argument("--chinese", type=Path, help="raw Chinese text")
    parser.add_argument("--baseline", type=Path, help="the folder that holds an earlier version's package")
    parser.add_argument("--megabytes", type=float, default=100, help="how much of each text to use")
    parser.add_argument("--keep", type=Path, help="a folder in which the sources are made once, and kept")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", nargs="*", choices=list(FILES), default=list(FILES))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        if not (folder / FILES["parquet"]).exists():
            folder.mkdir(parents=True, exist_ok=True)
            write_sources(options, folder)
        compare(options, folder)


if __name__ == "__main__":
    main()
