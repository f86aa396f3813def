"""Looking words up, composing unseen ones, predicting, and reading and writing other tools' files.

    python benchmarks/lookups.py en.wv --subwords en_fasttext.wv zh_fasttext.wv --fasttext cc.en.300.bin

Every ratio is the peer's time divided by ours. The peers answer from the same vectors, which are exported for them.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import measure
import numpy as np
from common import show, show_header

import wordvane as wv

PARTS = ["known", "unseen", "predicting", "formats", "loading"]
QUERIES = 10_000
BATCH_SIZES = [100, 1_000, 10_000]
KERNEL_CHOICE = "wordvane.embeddings.subwords.repays_compiling"

# Each prints the seconds that have passed after the import, the load, a first lookup and a first search.
LOADING_PROGRAM = """
import json, sys, time
began = time.perf_counter()
moments = []
for step in sys.argv[2:]:
    exec(step)
    moments.append(time.perf_counter() - began)
print(json.dumps(moments))
"""
OUR_STEPS = ["from wordvane import load", "model = load(sys.argv[1])", "model['the']", "model.most_similar('the')"]
FASTTEXT_STEPS = [
    "from fasttext import load_model",
    "model = load_model(sys.argv[1])",
    "model.get_word_vector('the')",
    "model.get_nearest_neighbors('the')",
]


def ratio(their_seconds: float, our_seconds: float) -> str:
    return f"**{their_seconds / our_seconds:.2f}×**"


def show_race(job: str, ours: Callable[[], object], theirs: Callable[[], object], scale: float) -> None:
    """Print both times, multiplied by `scale`, and their ratio."""
    our_timing, their_timing = measure.calls(ours, theirs, budget=0.1)
    times = (f"{timing.seconds * scale:,.2f}" for timing in (our_timing, their_timing))
    show(job, *times, ratio(their_timing.seconds, our_timing.seconds))


def as_keyed_vectors(model: wv.Embeddings) -> Any:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(model.dim)
    keyed.add_vectors(list(model.words), model.vectors)
    keyed.expandos["count"] = np.ones(len(model), np.int64) if model.counts is None else model.counts.copy()
    return keyed


def known_words(model: wv.Embeddings, mapped: wv.Embeddings) -> None:
    keyed = as_keyed_vectors(model)
    items = wv.Embeddings(range(10**6, 10**6 + len(model)), model.vectors)
    keyed_items = as_keyed_vectors(items)
    assert model.counts is not None
    words: list[Any] = random.choices(model.words, model.counts.tolist(), k=QUERIES)  # as a text has them
    any_words = random.choices(model.words, k=QUERIES)
    ids = random.choices(items.words, model.counts.tolist(), k=QUERIES)
    capitalized = [word.title() for word in words if word.isascii()]
    absent = [f"{word}qx" for word in words]
    fives = [words[start : start + 5] for start in range(0, QUERIES, 5)]

    def race(job: str, queries: Sequence[Any], ours: str, theirs: str | None = None) -> None:
        """Time two expressions in `query`. They are compiled into the loops, so that no further call is timed."""
        names = {"model": model, "mapped": mapped, "items": items, "queries": queries, "vector": model.vectors[0]}
        their_names = names | {"model": keyed, "items": keyed_items}
        our_timer = timeit.Timer(f"for query in queries: {ours}", globals=names)
        their_timer = timeit.Timer(f"for query in queries: {theirs or ours}", globals=their_names)
        show_race(job, partial(our_timer.timeit, 1), partial(their_timer.timeit, 1), 1e6 / len(queries))

    show_header("Known words", "wordvane, µs", "gensim, µs", "Ratio")
    race("`model[word]`, the words of a text", words, "model[query]")
    race("`model[word]`, all words equally often", any_words, "model[query]")
    race("The same, and each vector is used", any_words, "model[query].dot(vector)")
    race("`model[word]`, mapped, the words of a text", words, "mapped[query]", "model[query]")
    race("`model[word]`, mapped, all words equally often", any_words, "mapped[query]", "model[query]")
    race("`model[id]`", ids, "items[query]")
    race("`model[Word]`, against `lower()`", capitalized, "model[query]", "model[query.lower()]")
    race("`model[words]`, 5", fives, "model[query]")
    race(f"`model[words]`, {QUERIES:,}", [words], "model[query]")
    race("`word in model`", words, "query in model")
    race("The same for absent words", absent, "query in model")
    race("`index`", words, "model.index(query)", "model.get_index(query)")
    race("`count`", words, "model.count(query)", "model.get_vecattr(query, 'count')")


def new_words(model: wv.Embeddings) -> Iterator[str]:
    """Yield unseen words, none twice: each is a known one and the end of another, two letters or one character."""
    words = [word for word in model.words if isinstance(word, str) and word.isalpha()]
    asked = set()
    while True:
        first, second = random.choices(words, k=2)
        word = first + (second[-2:] if second.isascii() else second[-1])
        if word not in asked and word not in model:
            asked.add(word)
            yield word


def unseen_ratio(ask: Callable[[list[str]], object], peer: Any, words: Iterator[str], size: int) -> str:
    """Return the median ratio over several lists of words, which neither side has seen lately."""
    get_word_vector = peer.get_word_vector
    ratios = []
    for _ in range(max(3, 2_000 // size)):
        batch = list(islice(words, size))
        began = time.perf_counter()
        ask(batch)
        between = time.perf_counter()
        for word in batch:
            get_word_vector(word)
        ratios.append((time.perf_counter() - between) / (between - began))
    return ratio(statistics.median(ratios), 1)


def unseen_ratios(model: wv.Embeddings, peer: Any, words: Iterator[str]) -> list[str]:
    alone = unseen_ratio(partial(look_up_each, model), peer, words, 500)
    in_batches = [unseen_ratio(model.__getitem__, peer, words, size) for size in BATCH_SIZES]
    return [alone, *in_batches, unseen_ratio(model.composed, peer, words, 1_000)]


def unseen_words(paths: list[Path], folder: Path) -> None:
    import fasttext

    batch_names = (f"`model[words]`, {size:,}" for size in BATCH_SIZES)
    show_header("Unseen words, against a loop of fastText's", "One at a time", *batch_names, "`composed`, 1,000")
    for path in paths:
        own = wv.load(path)
        exported = folder / "exported.bin"
        wv.export(own, exported, "fasttext-bin")
        peer = fasttext.load_model(str(exported))
        candidates = list(islice(new_words(own), 100_000))
        words = cycle(map(str, wv.load(path, mmap=True).composed(candidates)))  # by a third copy, so `own` stays unused
        models = {path.name: own, f"{path.name}, mapped": wv.load(path, mmap=True), "As a .bin": wv.load(exported)}
        for name, model in models.items():
            # A process starts Numba once its unseen words have added up. Here it is told when to.
            with patch(KERNEL_CHOICE, lambda _: False):
                show(f"{name}, before Numba starts", *unseen_ratios(model, peer, words))
            with patch(KERNEL_CHOICE, lambda _: True):
                unseen_ratios(model, peer, words)  # which loads the kernels
                show(f"{name}, with Numba", *unseen_ratios(model, peer, words))
        exported.unlink()


def look_up_each(model: wv.Embeddings, words: list[str]) -> None:
    for word in words:
        model[word]


def predicting(model: wv.Embeddings) -> None:
    from gensim.models import Word2Vec

    assert model.counts is not None
    peer = Word2Vec(vector_size=model.dim, min_count=1)
    peer.build_vocab_from_freq(dict(zip(model.words, model.counts.tolist(), strict=True)))
    rows = [peer.wv.get_index(word) for word in model.words]
    peer.wv.vectors[rows] = model.input_vectors
    peer.syn1neg[rows] = model.output_vectors
    context = model.words[100:104]
    show_header("Predicting", "wordvane, ms", "gensim, ms", "Ratio")
    predict = peer.predict_output_word
    show_race("`predict_centre`", partial(model.predict_centre, context), partial(predict, context), 1e3)
    show_race("`predict_context`", partial(model.predict_context, context[0]), partial(predict, context[:1]), 1e3)


def formats(model: wv.Embeddings, folder: Path) -> None:
    show_header("Files", "wordvane, ms", "gensim, ms", "Ratio")
    for size in (100, 5_000):
        part = wv.Embeddings(model.words[:size], model.vectors[:size])
        keyed = as_keyed_vectors(part)
        for name in ("word2vec-binary", "word2vec-text", "glove-text"):
            path = folder / name
            is_binary = name == "word2vec-binary"
            has_header = name != "glove-text"
            write = partial(keyed.save_word2vec_format, str(path), binary=is_binary, write_header=has_header)
            read = partial(keyed.load_word2vec_format, str(path), binary=is_binary, no_header=not has_header)
            show_race(f"Write {name}, {len(part):,} words", partial(wv.export, part, folder / "ours", name), write, 1e3)
            show_race(f"Read {name}, {len(part):,} words", partial(wv.load, path), read, 1e3)


def loading(paths: list[Path]) -> None:
    """Load each file in a fresh process. The first two ratios leave out the import, and the third does not."""
    show_header("File", "Load, s", "Load", "To the first neighbours", "Import, load and a lookup", "Peak memory")
    for path in paths:
        # Memory that a virtual machine has long left unused is slow to get, and whoever came first would pay for that.
        measure.python("-c", LOADING_PROGRAM, path, *FASTTEXT_STEPS[:2])
        runs = [measure.python("-c", LOADING_PROGRAM, path, *steps) for steps in (OUR_STEPS, FASTTEXT_STEPS)]
        ours, theirs = (np.array(json.loads(run.output.splitlines()[-1])) for run in runs)
        _, our_load, _, our_search = ours - ours[0]
        _, their_load, _, their_search = theirs - theirs[0]
        ratios = [ratio(their_load, our_load), ratio(their_search, our_search), ratio(theirs[2], ours[2])]
        show(path.name, f"{our_load:.2f}", *ratios, f"{runs[0].peak_mb:,.0f} MB against {runs[1].peak_mb:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, help="an English word2vec model that wordvane trained")
    parser.add_argument("--subwords", type=Path, nargs="+", default=[], help="fastText models that wordvane trained")
    parser.add_argument("--fasttext", type=Path, nargs="+", default=[], help="files of fastText's, .bin or .ftz")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()

    random.seed(1)
    model = wv.load(options.model)
    with tempfile.TemporaryDirectory() as folder:
        if "known" in options.only:
            known_words(model, wv.load(options.model, mmap=True))
        if "unseen" in options.only and options.subwords:
            unseen_words(options.subwords, Path(folder))
        if "predicting" in options.only:
            predicting(model)
        if "formats" in options.only:
            formats(model, Path(folder))
        if "loading" in options.only and options.fasttext:
            loading(options.fasttext)


if __name__ == "__main__":
    main()
