"""The GPU's tests, and then its speed and quality beside the processor's. docs/benchmarks.md has the method.

It needs only this checkout, its dependencies and a corpus. With --simulate it simulates the GPU, for the quality alone.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import partial
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

import torch
from common import SCORES, quality, show, show_header

import wordvane as wv
from wordvane.training.engines.cuda import device as cuda_device

METHODS = {
    "skipgram": wv.SkipGram(dim=128, window=5, negatives=5),
    "cbow": wv.CBOW(),
    "fasttext": wv.FastText(),
    "glove": wv.GloVe(),
}


def timed_training(corpus: wv.Corpus, method: object, **options: object) -> tuple[wv.Embeddings, float]:
    """The model, and the millions of tokens or cells a second from the first report of training to the last."""
    times = []
    totals = []

    def record(progress: wv.Progress) -> None:
        if progress.stage == "training":
            times.append(time.perf_counter())
            totals.append(progress.total)

    model = wv.train(corpus, method, progress=record, **options)
    return model, totals[-1] / (times[-1] - times[0]) / 1e6


def loss_and_scores(model: wv.Embeddings) -> list[object]:
    """The last cells of a model's row in the table."""
    try:
        scores = quality(model, model.words)
    except (wv.InputError, ImportError):  # the sets cannot be had here
        scores = ["-"] * len(SCORES)
    return [f"{model.training.losses[-1]:.4f}", *scores]


def simulate_gpu() -> None:
    """Make `device="cuda"` take the GPU's steps in the tests' plain loops."""
    import simulated_gpu

    torch.set_num_threads(1)
    cuda_device.find_device = lambda _: simulated_gpu.make_device()


def run_gpu_tests() -> bool:
    """Name the hardware, run the GPU's tests on it, and return whether they pass."""
    name = torch.cuda.get_device_name(cuda_device.find_device("cuda").torch_device)
    print(f"{name} and {len(os.sched_getaffinity(0))} cores")
    paths = os.pathsep.join(filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": paths, "TRITON_INTERPRET": "0"}
    return subprocess.call([sys.executable, "-m", "pytest", "-q", "tests/gpu"], cwd=ROOT, env=environment) == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--simulate", action="store_true", help="take the GPU's steps in plain loops on the processor")
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--threads", type=int, help="of the processor's run; all cores by default")
    options = parser.parse_args()
    tests_pass = True
    if options.simulate:
        simulate_gpu()
    else:
        tests_pass = run_gpu_tests()

    corpus = wv.Corpus.read(options.corpus)
    show_header("Method", "On", "Millions a second", "Speed-up", "Last loss", *SCORES)
    for name, seed in product(options.only, options.seeds):
        train = partial(timed_training, corpus, METHODS[name], seed=seed, threads=options.threads)
        model, cpu_speed = train()
        show(f"{name}, seed {seed}", model.training.execution_summary, cpu_speed, "", *loss_and_scores(model))
        model, _ = train(device="cuda")  # a real GPU compiles its kernels in this run
        if options.simulate:
            show("", "a simulated GPU", "", "", *loss_and_scores(model))
        else:
            model, gpu_speed = train(device="cuda")
            show("", "the GPU", gpu_speed, f"**{gpu_speed / cpu_speed:.1f}×**", *loss_and_scores(model))
    if not tests_pass:
        sys.exit("Some of the GPU's tests failed, so these figures do not count.")


if __name__ == "__main__":
    main()
