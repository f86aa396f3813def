"""New items after an update on only the sessions that hold them, beside training on all sessions."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import show, show_header

import wordvane as wv

NEW_ITEMS = 300
QUERY_STEP = 8  # every so many sessions give the lists whose places are counted

Session = list[str]


def recommend(model: wv.Embeddings, history: Session, ranking: str) -> list[str]:
    """Ten items for the last one of the history, without those that it holds."""
    find = model.predict_context if ranking == "prediction" else model.most_similar
    return [item for item, _ in find(history[-1], 10 + len(history)) if item not in history][:10]


def measure(model: wv.Embeddings, sessions: list[Session], new: set[str]) -> list[float]:
    """For each ranking, in percent: the new items' share of the places, and the hit rate where one comes next."""
    usable = [session for session in sessions if session[-2] in model and model[session[-2]].any()]
    figures = []
    for ranking in ("prediction", "cosine"):
        lists = [recommend(model, session[:-1], ranking) for session in usable[::QUERY_STEP]]
        places = [item in new for items in lists for item in items]
        hits = [session[-1] in recommend(model, session[:-1], ranking) for session in usable if session[-1] in new]
        figures += [100 * np.mean(places), 100 * np.mean(hits)]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path, help="a session on each line, oldest item first")
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13], help="each chooses the new items")
    options = parser.parse_args()
    sessions = [line.split() for line in options.sequences.read_text("utf-8").splitlines()]
    histories = [session[:-1] for session in sessions]  # the last items are for the test
    items = sorted({item for history in histories for item in history})

    show_header("Method", "Model", "Predicted places, %", "Hit rate, %", "Cosine places, %", "Hit rate, %")
    for method in (wv.SkipGram(), wv.CBOW()):
        retrained = wv.train(histories, method, deterministic=True)
        figures = defaultdict(list)
        for seed in options.seeds:
            new = set(np.random.default_rng(seed).choice(items, NEW_ITEMS, replace=False).tolist())
            old = wv.train([history for history in histories if new.isdisjoint(history)], method, deterministic=True)
            text = [history for history in histories if not new.isdisjoint(history)]
            models = {
                "Retrained": retrained,
                "Updated, known items frozen": wv.update(old, text, freeze=True).model,
                "Updated": wv.update(old, text).model,
            }
            for name, model in models.items():
                figures[name].append(measure(model, sessions, new))
        for name, rows in figures.items():
            show(method.name, name, *np.mean(rows, axis=0).tolist())


if __name__ == "__main__":
    main()
