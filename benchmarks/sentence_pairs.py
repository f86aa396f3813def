"""Scores on the STS benchmark, and the speed of `evaluate` beside gensim's.

python benchmarks/sentence_pairs.py english.wv --chinese chinese.wv
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import measure
from common import duration, show, show_header, show_machine

import wordvane as wv
from wordvane._util.machine import usable_threads
from wordvane.evaluation.named import locate

JOBS = ["quality", "calls", "processes"]
GENSIM_METHODS = {
    "wordsim353": "evaluate_word_pairs",
    "men": "evaluate_word_pairs",
    "google-analogies": "evaluate_word_analogies",
}
PATIENCE = 2.0  # seconds; a slower call is timed only once


def show_quality(models: dict[Path, list[str]]) -> None:
    """Print Spearman × 100 of each model on its sets, by both poolings and by tf-idf. No pair is skipped."""
    show_header("Model", "Set", "Mean", "By frequency", "Its 95% interval", "tf-idf")
    for path, sets in models.items():
        model = wv.load(path)
        by_mean = wv.evaluate(model, sets, pooling="mean", unknown="wrong")
        by_frequency = wv.evaluate(model, sets, pooling="frequency", unknown="wrong")
        for name, score in by_frequency.items():
            interval = " to ".join(f"{100 * end:.1f}" for end in score.interval)
            show(path.name, name, 100 * by_mean[name].value, 100 * score.value, interval, 100 * score.tfidf)


def save_for_gensim(model: wv.Embeddings, path: Path) -> None:
    """Write the same words and vectors in gensim's own format, which it loads fastest."""
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(model.dim)
    vectors.add_vectors(list(model.words), model.vectors)
    vectors.save(str(path))


def show_calls(model: wv.Embeddings, gensim_file: Path, sets: list[str]) -> None:
    """Print the time of one call, which reads the set's file. Ours also computes intervals."""
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load(str(gensim_file))
    show_header("In Python", "gensim", "wordvane", "Speed-up", "On the first call")
    for name in sets:
        file = str(locate(name)[name])
        theirs, ours = measure.calls(
            partial(getattr(vectors, GENSIM_METHODS[name]), file),
            partial(wv.evaluate, model, file, compose=False),
            patience=PATIENCE,
        )
        speed_up = f"**{theirs.seconds / ours.seconds:.1f}×**"
        first_speed_up = f"{theirs.first_seconds / ours.first_seconds:.1f}×"
        show(name, duration(theirs.seconds), duration(ours.seconds), speed_up, first_speed_up)


def show_processes(model_file: Path, gensim_file: Path, sets: list[str]) -> None:
    """Print the time of a whole process that loads the model and scores it."""
    show_header("Whole process", "gensim", "wordvane", "Speed-up")
    for name in sets:
        file = str(locate(name)[name])
        call = f"KeyedVectors.load({str(gensim_file)!r}).{GENSIM_METHODS[name]}({file!r})"
        theirs = measure.python("-c", f"from gensim.models import KeyedVectors; {call}")
        ours = measure.python("-m", "wordvane", "evaluate", model_file, file, "--no-compose")
        show(name, duration(theirs.seconds), duration(ours.seconds), f"**{theirs.seconds / ours.seconds:.1f}×**")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, nargs="+", help="English models, of which the first is timed")
    parser.add_argument("--chinese", type=Path, nargs="+", default=[], help="Chinese models")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--sets", nargs="+", choices=GENSIM_METHODS, default=list(GENSIM_METHODS), help="to time")
    options = parser.parse_args()
    show_machine(usable_threads(None), ["gensim"])

    model = wv.load(options.english[0])
    with tempfile.TemporaryDirectory() as folder:
        gensim_file = Path(folder, "vectors.kv")
        save_for_gensim(model, gensim_file)
        if "calls" in options.only:
            show_calls(model, gensim_file, options.sets)
        if "processes" in options.only:
            show_processes(options.english[0], gensim_file, options.sets)
    if "quality" in options.only:
        english = {path: ["stsb-dev", "stsb"] for path in options.english}
        chinese = {path: ["stsb-zh-dev", "stsb-zh"] for path in options.chinese}
        show_quality(english | chinese)


if __name__ == "__main__":
    main()
