"""Text vectors from pretrained models, against model2vec and sentence-transformers.

    python benchmarks/static_models.py prose.txt --chinese zh.txt

Each static model has a real tokenizer, from Hugging Face or a tokenizer.json, and random vectors: their values do not
change the time. Once wordvane has turned to its kernels, neither side keeps anything from a text but what each
character is, so new text costs the same. The whole processes are timed from their start.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import measure
import numpy as np
from common import duration, show, show_header, show_machine
from xopen import xopen

import wordvane as wv

TOKENIZERS = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "FacebookAI/roberta-base",
]
SHORT = {"English": 60, "Chinese": 20}  # characters in a short text
WARM_UP_CHARACTERS = 12_000_000  # of other text, after which wordvane has turned to its kernels
SLOW_PEER_SHARE = 8  # model2vec is so much slower without WordPiece that it gets only one text in so many
FILE_CHARACTERS = (500_000, 40_000_000)  # for the whole processes
PEER_SCRIPT = """
import sys, model2vec, numpy
folder, texts, output = sys.argv[1:]
model = model2vec.StaticModel.from_pretrained(folder)
numpy.save(output, model.encode(open(texts, encoding="utf-8").readlines()))
"""


def paragraphs_of(path: Path, characters: int) -> list[str]:
    """Return the lines at the start of a file that are not blank."""
    with xopen(path, encoding="utf-8") as file:
        return [line for line in file.read(characters).split("\n") if line.strip()]


def jobs_for(language: str, paragraphs: list[str]) -> dict[str, Any]:
    """Return the inputs to time, by their names."""
    size = SHORT[language]
    fewer = paragraphs[: len(paragraphs) // 2]
    short = [text[start : start + size] for text in fewer for start in range(0, len(text), size)]
    return {
        f"{language} paragraphs": paragraphs,
        f"{language}, short texts": short,
        f"{language}, 100 a call": short[:100],
        f"{language}, one a call": short[0],
    }


def show_race(model: str, job: str, texts: Any, ours: Callable, theirs: Callable, **timing: Any) -> None:
    """Time both sides on the same texts, and print a row."""
    our_time, their_time = measure.calls(partial(ours, texts), partial(theirs, texts), **timing)
    sample = texts if isinstance(texts, str) else texts[:: max(1, len(texts) // 20)]
    difference = np.abs(ours(sample) - theirs(sample)).max()
    ratio = f"**{their_time.seconds / our_time.seconds:.1f}×**"
    count = 1 if isinstance(texts, str) else len(texts)
    show(model, job, f"{count:,}", duration(their_time.seconds), duration(our_time.seconds), ratio, f"{difference:.0e}")


def random_model(name: str, dim: int) -> Any:
    """Return a model of model2vec with that tokenizer."""
    import model2vec
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(name) if os.path.isfile(name) else Tokenizer.from_pretrained(name)
    table = np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), dim), dtype=np.float32)
    return model2vec.StaticModel(table, tokenizer, normalize=True)


def race_static(name: str, dim: int, jobs: dict[str, Any], threads: int) -> None:
    """Make a static model with that tokenizer, and time both sides on it."""
    peer = random_model(name, dim)
    with tempfile.TemporaryDirectory() as folder:
        peer.save_pretrained(folder)
        model = wv.load(folder)
    model.embed(["a warm start " * 10] * (WARM_UP_CHARACTERS // 130))

    kind = type(peer.tokenizer.model).__name__
    label = f"{kind}, {len(model):,} pieces"
    rust = peer._get_rust_backend()  # model2vec-rs, without the Python that model2vec puts around it
    theirs = partial(rust.encode, normalize=True)
    for job, texts in jobs.items():
        if kind != "WordPiece" and not isinstance(texts, str) and len(texts) > 100:
            texts = texts[: len(texts) // SLOW_PEER_SHARE]
        show_race(label, job, texts, partial(model.embed, threads=threads), theirs, budget=0.1)
        label = ""


def race_from_start(name: str, dim: int, english: Path, threads: int) -> None:
    """Time loading a static model, and whole processes that embed a file with it."""
    import model2vec

    def show_row(job: str, ours: Callable, theirs: Callable) -> None:
        our_time, their_time = measure.calls(ours, theirs, budget=0, rounds=3)
        ratio = f"**{their_time.seconds / our_time.seconds:.1f}×**"
        show(job, duration(their_time.seconds), duration(our_time.seconds), ratio)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        texts = Path(scratch, "texts.txt")
        output = Path(scratch, "vectors.npy")
        random_model(name, dim).save_pretrained(folder)
        show_row(
            "Loading, and one text",
            lambda: wv.load(folder).embed("A first text."),
            lambda: model2vec.StaticModel.from_pretrained(folder).encode("A first text."),
        )
        command = ["-m", "wordvane", "embed", folder, texts, "-o", output, "--force", "--threads", threads]
        for characters in FILE_CHARACTERS:
            texts.write_text("\n".join(paragraphs_of(english, characters)), encoding="utf-8")
            show_row(
                f"Whole process, {texts.stat().st_size / 1e6:.1f} MB",
                partial(measure.python, *command),
                partial(measure.python, "-c", PEER_SCRIPT, folder, texts, output),
            )


def race_transformer(name: str, jobs: dict[str, Any], threads: int) -> None:
    """Time both sides on a sentence-transformers model."""
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(threads)
    peer = SentenceTransformer(name, device="cpu")
    model = wv.contextual.load(name, device="cpu")
    label = name
    for job, texts in jobs.items():
        if job.startswith("English") and "100" not in job:
            texts = texts if isinstance(texts, str) else texts[: 64 if "paragraphs" in job else 400]
            show_race(label, job, texts, model.embed, peer.encode, budget=0.1, rounds=2)
            label = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("english", type=Path, help="raw prose, a paragraph to a line")
    parser.add_argument("--chinese", type=Path, help="raw Chinese text")
    parser.add_argument("--tokenizers", nargs="*", default=TOKENIZERS, help="names on Hugging Face, or files")
    parser.add_argument("--transformers", nargs="*", default=["sentence-transformers/all-MiniLM-L6-v2"])
    parser.add_argument("--dim", type=int, default=256)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = str(options.threads)  # for model2vec and `tokenizers`

    jobs = jobs_for("English", paragraphs_of(options.english, 6_000_000))
    if options.chinese:
        jobs |= jobs_for("Chinese", paragraphs_of(options.chinese, 2_000_000))
    show_machine(options.threads, ["model2vec", "model2vec-rs", "sentence-transformers"])
    columns = ["Job", "Texts", "Peer", "wordvane", "Speed-up", "Largest difference"]
    if options.tokenizers:
        show_header("Static model, against model2vec", *columns)
    for name in options.tokenizers:
        race_static(name, options.dim, jobs, options.threads)
    if options.tokenizers:
        show_header("The first static model, from the start", "model2vec", "wordvane", "Speed-up")
        race_from_start(options.tokenizers[0], options.dim, options.english, options.threads)
    if options.transformers:
        show_header("Transformer, against sentence-transformers", *columns)
    for name in options.transformers:
        race_transformer(name, jobs, options.threads)


if __name__ == "__main__":
    main()
