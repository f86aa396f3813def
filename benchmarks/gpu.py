"""The GPU's tests, and then its speed and quality beside the processor's. docs/benchmarks.md has the method.

It needs only this checkout, its dependencies and a corpus. With --twin it needs no GPU, and shows the quality alone.
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

import torch
from common import SCORES, quality, show, show_header

import wordvane as wv
from wordvane.training.engines.cuda import device as card

METHODS = {
    "skipgram": wv.SkipGram(dim=128, window=5, negatives=5),
    "cbow": wv.CBOW(),
    "fasttext": wv.FastText(),
    "glove": wv.GloVe(),
}


def trained(corpus: wv.Corpus, method: object, **how: object) -> tuple[wv.Embeddings, float]:
    """With the millions of tokens or cells a second, from the first report of training to the last."""
    reports = []
    model = wv.train(corpus, method, progress=lambda one: reports.append((time.perf_counter(), one)), **how)
    (began, _), *_, (ended, last) = (report for report in reports if report[1].stage == "training")
    return model, last.total / (ended - began) / 1e6


def scores(model: wv.Embeddings) -> list[object]:
    try:
        return quality(model, model.words)
    except (wv.InputError, ImportError):  # the sets cannot be had here
        return ["-"] * len(SCORES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--twin", action="store_true", help="take the GPU's steps in plain loops on the processor")
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--threads", type=int, help="of the processor's run; all cores by default")
    options, failed = parser.parse_args(), 0
    if options.twin:
        import gpu_twin

        torch.set_num_threads(1)
        card.find_device = lambda _: gpu_twin.card()
    else:
        print(torch.cuda.get_device_name(card.find_device("cuda").device), f"and {len(os.sched_getaffinity(0))} cores")
        tests = [sys.executable, "-m", "pytest", "-q", "tests/gpu"]
        paths = os.pathsep.join(filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")]))
        failed = subprocess.call(tests, cwd=ROOT, env=os.environ | {"PYTHONPATH": paths, "TRITON_INTERPRET": "0"})
    corpus = wv.Corpus.read(options.corpus)
    show_header("Method", "On", "Millions a second", "Speed-up", "Last loss", *SCORES)
    for name, seed in product(options.only, options.seeds):
        plain, pace = trained(corpus, METHODS[name], seed=seed, threads=options.threads)
        show(
            f"{name}, seed {seed}", plain.training.manner, pace, "", f"{plain.training.losses[-1]:.4f}", *scores(plain)
        )
        for _ in range(1 if options.twin else 2):  # the first compiles
            model, ours = trained(corpus, METHODS[name], device="cuda", seed=seed, threads=options.threads)
        cells = ("the twin", "", "") if options.twin else ("the GPU", ours, f"**{ours / pace:.1f}×**")
        show("", *cells, f"{model.training.losses[-1]:.4f}", *scores(model))
    sys.exit("Some of the GPU's tests failed, so these figures do not count." if failed else 0)


if __name__ == "__main__":
    main()
