"""Serving, beside gensim: each process's private memory, loading, and every query of the gensim layer. Linux only.

    python benchmarks/serving.py english.wv --subwords english-fasttext.wv
    python benchmarks/serving.py english.wv --enlarge 1000000 300 --only memory loading

gensim gets the same words and vectors as a `KeyedVectors`, which is its leanest form. Its `wmdistance` needs POT.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import gensim
import measure
import numpy as np
from common import HERE, duration, show, show_header, show_machine

import wordvane as wv
from wordvane.gensim.models import KeyedVectors
from wordvane.gensim.models.fasttext import load_facebook_vectors
from wordvane.text.vocabulary import Vocabulary

PROCESSES = 3
PARTS = ["memory", "loading", "queries"]

Job = tuple[str, int, Callable[[Any], object]]  # its name, how many calls it makes, and what it does to KeyedVectors


def enlarged(model: wv.Embeddings, words: int, dim: int) -> wv.Embeddings:
    """A model with the same settings, with its words repeated under new endings, and with random tables."""
    spellings = (f"{word}q{'x' * turn}" if turn else word for turn in count() for word in model.words)
    keys: dict[Any, None] = {}
    while len(keys) < words:
        keys |= dict.fromkeys(islice(spellings, words - len(keys)))
    random = np.random.default_rng(0)
    inputs, outputs = random.random((2, words, dim), np.float32)
    data = model.data._replace(
        vocabulary=Vocabulary(keys, model.tokenizer),
        tables=replace(model.data.tables, inputs=inputs, outputs=outputs),
        counts=10 * words // np.arange(1, words + 1),
    )
    return wv.Embeddings.from_data(data)


def save_for_gensim(model: wv.Embeddings, path: Path) -> None:
    vectors = gensim.models.KeyedVectors(model.dim)
    vectors.index_to_key = list(model.words)
    vectors.key_to_index = {word: row for row, word in enumerate(model.words)}
    vectors.vectors = model.vectors
    vectors.save(str(path), separately=["vectors"])


def draw_words(model: wv.Embeddings, *shape: int) -> list[Any]:
    """Words as often as they occur in text, by Zipf's law, in nested lists of that shape."""
    rows = (len(model) ** np.random.default_rng(shape).random(shape)).astype(int) - 1
    words = np.array([model.words[row] for row in rows.flat], object)
    return list(words.reshape(shape).tolist())


def private_memory(tool: str, model: Path, queries: Path, *, is_forked: bool) -> tuple[float, float]:
    """The median private megabytes of several serving processes: as growth over the imports, and in all."""
    forks = PROCESSES if is_forked else 0
    command = [sys.executable, HERE / "serving_process.py", tool, model, queries, str(forks)]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, start_new_session=True, **pipes) for _ in range(1 if forks else PROCESSES)]
    workers: list[Any] = processes * (forks or 1)  # forked ones share their parent's pipes
    try:
        for worker in workers:
            if worker.stdout.readline() != "ready\n":
                sys.exit(f"A process of {tool} failed.")
        for worker in workers:
            worker.stdin.write("x")
            worker.stdin.flush()
        readings = [[float(number) for number in worker.stdout.readline().split()] for worker in workers]
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    growth = statistics.median(end - start for start, end in readings)
    return growth, statistics.median(end for _, end in readings)


def show_memory(model: wv.Embeddings, ours: Path, theirs: Path) -> None:
    queries = {
        "words": draw_words(model, 20_000),
        "searches": draw_words(model, 10),
        "texts": draw_words(model, 200, 20),
        "histories": draw_words(model, 10, 5),
    }
    queries_path = ours.with_name("queries.json")
    queries_path.write_text(json.dumps(queries))
    show_header(f"Private MB of each of {PROCESSES} processes", "Growth", "In all", "Against gensim: growth", "In all")
    for is_forked in (False, True):
        start = "forked" if is_forked else "spawned"
        their_growth, their_whole = private_memory("gensim", theirs, queries_path, is_forked=is_forked)
        show(f"gensim, {start}", their_growth, their_whole, "", "")
        for tool in ("wordvane", "wordvane.gensim"):
            growth, whole = private_memory(tool, ours, queries_path, is_forked=is_forked)
            show(
                f"{tool}, {start}", growth, whole, f"**{growth / their_growth:.2f}**", f"**{whole / their_whole:.2f}**"
            )


def show_race(name: str, ours: Callable[[], object], theirs: Callable[[], object], calls: int = 1) -> None:
    our_time, their_time = (timing.seconds / calls for timing in measure.calls(ours, theirs, budget=0.15))
    show(name, duration(their_time), duration(our_time), f"**{their_time / our_time:.2f}×**")


def show_loading(model: wv.Embeddings, ours: Path, theirs: Path) -> None:
    """Each load is followed by a lookup, so that nothing is left for later. gensim's file has one table."""
    word = model.words[0]
    one_table = ours.with_name("one-table.wv")
    model.shrink().save(one_table)

    def load_and_look_up(load: Callable[..., Any], path: Path, **options: object) -> Callable[[], object]:
        return lambda: load(str(path), **options)[word]

    show_header("Loading", "gensim", "wordvane", "Speed")
    for mode in (None, "r"):
        gensim_load = load_and_look_up(gensim.models.KeyedVectors.load, theirs, mmap=mode)
        how = ", mapped" if mode else ""
        show_race(f"`wv.load`{how}", load_and_look_up(wv.load, one_table, mmap=bool(mode)), gensim_load)
        show_race(f"The same, with all tables{how}", load_and_look_up(wv.load, ours, mmap=bool(mode)), gensim_load)
        show_race(f"`KeyedVectors.load`{how}", load_and_look_up(KeyedVectors.load, one_table, mmap=mode), gensim_load)
        show_race(
            f"The same, of gensim's file{how}", load_and_look_up(KeyedVectors.load, theirs, mmap=mode), gensim_load
        )


def query_jobs(model: wv.Embeddings, folder: Path) -> Iterator[Job]:
    words = draw_words(model, 1_000)
    pairs = [pair for pair in draw_words(model, 200, 2) if pair[0] != pair[1]]
    texts = draw_words(model, 20, 2, 15)
    paragraphs = draw_words(model, 2, 2, 300)
    unknown = [f"{word}zq" for word in words]
    vector = model[words[0]]
    a, b, c = model.words[100:103]
    new_vectors = np.ones((1_000, model.dim), np.float32)
    names = cycle([folder / "first.kv", folder / "second.kv"])

    yield "`kv[word]`", len(words), lambda kv: [kv[word] for word in words]
    yield "`kv[1,000 words]`", 1, lambda kv: kv[words]
    yield "`get_vector`", len(words), lambda kv: [kv.get_vector(word) for word in words]
    yield "`get_vector`, `norm=True`", len(words), lambda kv: [kv.get_vector(word, norm=True) for word in words]
    yield "`in`, half unknown", 2 * len(words), lambda kv: [word in kv for word in words + unknown]
    yield "`key_to_index[word]`", len(words), lambda kv: [kv.key_to_index[word] for word in words]
    yield "`get_index`", len(words), lambda kv: [kv.get_index(word) for word in words]
    yield "`similarity`", len(pairs), lambda kv: [kv.similarity(*pair) for pair in pairs]
    yield "`most_similar`", 1, lambda kv: kv.most_similar(a)
    yield "`most_similar`, an analogy", 1, lambda kv: kv.most_similar([a, b], [c])
    yield "`most_similar`, of 1,000 words", 1, lambda kv: kv.most_similar(a, restrict_vocab=1_000)
    yield "`most_similar`, `topn=1000`", 1, lambda kv: kv.most_similar(a, topn=1_000)
    yield "`similar_by_vector`", 1, lambda kv: kv.similar_by_vector(vector)
    yield "`most_similar_cosmul`", 1, lambda kv: kv.most_similar_cosmul([a, b], [c])
    yield "`most_similar_to_given`, 15 words", 1, lambda kv: kv.most_similar_to_given(a, texts[0][0])
    yield "`n_similarity`, 2 words", len(pairs), lambda kv: [kv.n_similarity(pair, [a, b]) for pair in pairs]
    yield "`n_similarity`, 15 words", len(texts), lambda kv: [kv.n_similarity(*pair) for pair in texts]
    yield "`distances`", 1, lambda kv: kv.distances(a)
    yield "`distances`, 15 words", 1, lambda kv: kv.distances(a, texts[0][0])
    yield "`doesnt_match`, 3 words", 1, lambda kv: kv.doesnt_match([a, b, c])
    yield "`rank`", 1, lambda kv: kv.rank(a, b)
    yield "`closer_than`", 1, lambda kv: kv.closer_than(a, b)
    yield "`get_mean_vector`, 2 words", len(pairs), lambda kv: [kv.get_mean_vector(pair) for pair in pairs]
    yield "`get_mean_vector`, 15 words", len(texts), lambda kv: [kv.get_mean_vector(text) for text, _ in texts]
    if find_spec("ot"):
        yield "`wmdistance`, 15 words", len(texts), lambda kv: [kv.wmdistance(*pair) for pair in texts]
        yield "`wmdistance`, 300 words", len(paragraphs), lambda kv: [kv.wmdistance(*pair) for pair in paragraphs]
    yield "`save`", 1, lambda kv: kv.save(str(next(names)))
    yield "`add_vectors`, to none", 1, lambda kv: type(kv)(model.dim).add_vectors(model.words, model.vectors)
    yield "`add_vector`, into reserved room", 1_000, partial(add_one_by_one, model.words[:1_000], new_vectors)
    yield "`kv[word] = vector`", 1, lambda kv: kv.__setitem__(a, vector)


def add_one_by_one(words: list[Any], vectors: Any, like: Any) -> None:
    keyed_vectors = type(like)(vectors.shape[1], count=len(words))
    for word, vector in zip(words, vectors, strict=True):
        keyed_vectors.add_vector(word, vector)


def unseen_jobs(model: wv.Embeddings) -> Iterator[Job]:
    unseen = [f"{word}zq" for word in model.words[1_000:1_200]]
    yield "An unseen word", len(unseen), lambda kv: [kv[word] for word in unseen]
    yield "200 unseen words", 1, lambda kv: kv[unseen]


def show_queries(model: wv.Embeddings, ours: Path, theirs: Path, subwords: Path | None) -> None:
    show_header("The gensim layer", "gensim", "wordvane", "Speed")
    our_vectors = KeyedVectors.load(ours)
    their_vectors = gensim.models.KeyedVectors.load(str(theirs))
    for name, calls, job in query_jobs(model, ours.parent):
        show_race(name, partial(job, our_vectors), partial(job, their_vectors), calls)
    if subwords:
        subword_model = wv.load(subwords)
        exported = ours.with_name("subwords.bin")
        wv.export(subword_model, exported, "fasttext-bin")
        our_vectors = load_facebook_vectors(exported)
        their_vectors = gensim.models.fasttext.load_facebook_vectors(str(exported))
        for name, calls, job in unseen_jobs(subword_model):
            show_race(name, partial(job, our_vectors), partial(job, their_vectors), calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, help="a model that wordvane trained, without n-grams")
    parser.add_argument("--subwords", type=Path, help="a model with n-grams, for unseen words")
    parser.add_argument("--enlarge", nargs=2, type=int, metavar=("WORDS", "DIM"), help="make up a model of this size")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()

    show_machine(os.cpu_count() or 1, ["gensim"])
    with tempfile.TemporaryDirectory() as folder:
        ours = Path(folder, "model.wv")
        theirs = Path(folder, "model.kv")
        model = wv.load(options.model)
        if options.enlarge:
            model = enlarged(model, *options.enlarge)
        model.save(ours)
        model = wv.load(ours, mmap=True)
        save_for_gensim(model, theirs)
        print(model)
        if "memory" in options.only:
            show_memory(model, ours, theirs)
        if "loading" in options.only:
            show_loading(model, ours, theirs)
        if "queries" in options.only:
            show_queries(model, ours, theirs, options.subwords)


if __name__ == "__main__":
    main()
