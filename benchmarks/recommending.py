"""Recommending, beside `implicit`: the hit rate of each side, and the time to answer all users and one."""

import argparse
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import common
import measure
import numpy as np
from common import duration, show, show_header
from gensim.models import Word2Vec
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import wordvane as wv

K = 10


def user_item_matrix(histories: list[list[str]], column_of: dict[str, int]) -> csr_matrix:
    """A row for each user, with a 1 for each of the history's items."""
    users = [user for user, history in enumerate(histories) for _ in history]
    columns = [column_of[item] for history in histories for item in history]
    return csr_matrix((np.ones(len(users), np.float32), (users, columns)), shape=(len(histories), len(column_of)))


def show_rates(name: str, rates: Sequence[float]) -> None:
    percents = [100 * rate for rate in rates]
    show(name, common.spread(percents, 2) if len(percents) > 1 else f"{percents[0]:.2f}")


def fastest_of_peer(call: Callable[[], object], als: Any, threads: int) -> float:
    """The seconds of a call at the best share of the threads between BLAS and `implicit`'s own."""
    times = []
    for blas_threads, own_threads in dict.fromkeys([(1, threads), (threads, 1), (threads, threads), (1, 1)]):
        als.num_threads = own_threads
        with threadpool_limits(blas_threads, "blas"):
            times.append(measure.calls(call, budget=0.2, rounds=2)[0].seconds)
    return min(times)


def compare_speeds(model: wv.Embeddings, histories: list[list[str]], als: Any, matrix: Any, threads: int) -> None:
    """Our side starts from lists of ids and ends with lists of pairs. Theirs has its matrix ready, and gives arrays."""
    users = np.arange(len(histories))
    rows = cycle([(user, matrix[user]) for user in range(min(2_000, len(histories)))])
    each_history = cycle(histories)
    jobs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        f"All {len(histories):,} users": (
            partial(als.recommend, users, matrix, N=K, filter_already_liked_items=True),
            partial(wv.recommend, model, histories, K, threads=threads),
        ),
        "100 users": (
            partial(als.recommend, users[:100], matrix[:100], N=K),
            partial(wv.recommend, model, histories[:100], K, threads=threads),
        ),
        "One user a call": (
            lambda: als.recommend(*next(rows), N=K),
            lambda: wv.recommend(model, [next(each_history)], K),
        ),
    }
    show_header(f"Recommending {K} of {len(model):,} items", "implicit", "wordvane", "Speed-up")
    for job, (theirs, ours) in jobs.items():
        their_seconds = fastest_of_peer(theirs, als, threads)
        with threadpool_limits(threads, "blas"):
            our_seconds = measure.calls(ours, rounds=5)[0].seconds
        show(job, duration(their_seconds), duration(our_seconds), f"**{their_seconds / our_seconds:.1f}×**")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path, help="lines of item ids, oldest first")
    parser.add_argument("--model", type=Path, help="one trained on them with --hold-out: only time it")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    threads = options.threads
    common.show_machine(threads, ["implicit", "gensim"])

    whole_corpus = wv.Corpus.read(options.sequences, tokenizer="items")
    sequences = [list(map(str, sequence)) for sequence in whole_corpus if len(sequence) > 1]
    histories = [sequence[:-1] for sequence in sequences]
    corpus = whole_corpus.without_last()
    column_of = {str(item): column for column, item in enumerate(whole_corpus.words)}
    matrix = user_item_matrix(histories, column_of)
    seeds = range(1, options.seeds + 1)
    models = [wv.load(options.model)] if options.model else [wv.train(corpus, seed=n, threads=threads) for n in seeds]

    with threadpool_limits(1, "blas"):  # as `implicit` advises
        iterations = 1 if options.model else 15
        als = AlternatingLeastSquares(factors=models[0].dim, iterations=iterations, num_threads=threads, random_state=1)
        als.fit(matrix, show_progress=False)
    compare_speeds(models[0], histories, als, matrix, threads)
    if options.model:
        return

    score = partial(wv.hit_rate, sequences=sequences, k=K, threads=threads)
    rates = list(map(score, models))
    their_lists, _ = als.recommend(np.arange(len(histories)), matrix, N=K)
    their_hits = [column_of[sequence[-1]] in columns for sequence, columns in zip(sequences, their_lists, strict=True)]
    gensim_vectors = Word2Vec(histories, workers=threads).wv
    gensim_model = wv.Embeddings(gensim_vectors.index_to_key, gensim_vectors.vectors)

    show_header("Recommended by", f"Hit rate at {K}, %")
    show_rates("Popularity", [rates[0].popular])
    show_rates("gensim's defaults, by the cosine", [score(gensim_model).value])
    show_rates("`implicit`'s ALS, with its defaults", [statistics.mean(their_hits)])
    show_rates("Our defaults", [rate.value for rate in rates])
    show_rates("Our defaults, `--ranking cosine`", [score(models[0], ranking="cosine").value])
    show_rates("`--method cbow`", [score(wv.train(corpus, "cbow", threads=threads)).value])
    show_rates("Co-occurring items", [rates[0].cooccurring or 0])


if __name__ == "__main__":
    main()
