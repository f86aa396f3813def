"""The inputs that several areas take: a synthetic model, English and Chinese prose, and models trained on the prose."""

import csv
import lzma
import os
import re
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from common import synthetic_model

import wordvane as wv
from jobs.inputs import kept, made, modules

THREADS = len(os.sched_getaffinity(0))
CALLS = 1_000  # in a job that loops over a call of some microseconds

modules("gensim", "fasttext", "pandas", "torch", "sentence_transformers", "scipy.sparse")
modules("sklearn.cluster", "sklearn.decomposition", "sklearn.metrics", "sklearn.neighbors")
modules("sklearn.feature_extraction.text")


def write_lines(path: Path, lines) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def read_lines(path: Path, limit: int | None = None) -> list[str]:
    with path.open(encoding="utf-8") as lines:
        return [line.rstrip("\n") for line in islice(lines, limit)]


def flush(folder: Path, pattern: str) -> None:
    """Put a peer's files on the disk, as wordvane does with its own before they replace any others."""
    for path in folder.glob(pattern):
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def draw(words, count: int, seed: int) -> list:
    """Return some of the words, at random; with no repeats if there are enough."""
    rows = np.random.default_rng(seed).choice(len(words), count, replace=count > len(words))
    return [words[row] for row in rows]


def as_gensim(gensim, model: wv.Embeddings):
    """Return gensim's KeyedVectors with a model's words and vectors."""
    keyed = gensim.models.KeyedVectors(model.dim)
    keyed.add_vectors(list(model.words), model.vectors)
    return keyed


# The synthetic model, which needs no data.


@kept(".wv")
def model_file(path, size):
    synthetic_model(size.words, size.dim).save(path)


@made
def model(model_file):
    return wv.load(model_file)


@kept(".kv")
def gensim_file(path, gensim, model):
    as_gensim(gensim, model).save(str(path))


@made
def gensim_keyed(gensim, gensim_file):
    return gensim.models.KeyedVectors.load(str(gensim_file))


@made
def words(model):
    return draw(model.words, CALLS, seed=1)


@made
def word(words):
    return words[0]


@made
def pairs(model, words):
    return list(zip(words, draw(model.words, CALLS, seed=2), strict=True))


@made
def batch(model, size):
    return draw(model.words, size.batch, seed=3)


@kept(".txt")
def batch_file(path, batch):
    write_lines(path, batch)


@made
def dim(size):
    return size.dim


@made
def epochs(size):
    return size.epochs


# English: State of the Union addresses.


@made
def speeches(data, size):
    csv.field_size_limit(sys.maxsize)
    with lzma.open(data / "corpora/sotu.csv.xz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))[-size.speeches :]


@kept(".csv")
def table_file(path, speeches):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(speeches[0]))
        writer.writeheader()
        writer.writerows(speeches)


@kept(".txt")
def prose_file(path, speeches):
    """A sentence a line, with its capitals and punctuation."""
    write_lines(path, (line for speech in speeches for line in re.split(r"(?<=[.?!])\s+|\n+", speech["text"]) if line))


@made
def sentences(prose_file):
    return read_lines(prose_file)


@made
def some_sentences(sentences):
    return draw(sentences, CALLS, seed=1)


@kept(".txt")
def clean_file(path, sentences):
    """The same as lower-case words and spaces, which peers need."""
    write_lines(path, (" ".join(tokens) for tokens in map(wv.Tokenizer(), sentences) if tokens))


@made
def clean_lines(clean_file):
    return read_lines(clean_file)


@made
def token_lists(clean_lines):
    return [line.split() for line in clean_lines]


@kept(".wv")
def trained_file(path, prose_file, size):
    wv.train(prose_file, "skipgram", dim=size.dim, epochs=5, min_count=2).save(path)


@made
def trained(trained_file):
    return wv.load(trained_file)


@made
def trained_words(trained):
    return draw(trained.words, CALLS, seed=1)


@made
def gensim_trained(gensim, trained):
    return as_gensim(gensim, trained)


@kept(".wv")
def subword_file(path, prose_file, size):
    wv.train(prose_file, "fasttext", dim=size.dim, epochs=2, min_count=2, buckets=size.words).save(path)


@made
def subword_model(subword_file):
    return wv.load(subword_file)


@kept(".bin")
def bin_file(path, subword_model):
    wv.export(subword_model, path, "fasttext-bin")


@made
def fasttext_model(fasttext, bin_file):
    return fasttext.load_model(str(bin_file))


# Chinese: two classic novels.


@kept(".txt")
def novels_file(path, data, size):
    """A sentence a line."""
    text = "".join(lzma.decompress(file.read_bytes()).decode() for file in _novels(data))
    write_lines(path, re.split("(?<=。)", "".join(text.split())[: size.characters]))


def _novels(data: Path) -> list[Path]:
    return [data / "corpora/hongloumeng.txt.xz", data / "corpora/sanguo.txt.xz"]


@made
def chinese_sentences(novels_file):
    return read_lines(novels_file)


@kept(".wv")
def chinese_file(path, novels_file, size):
    wv.train(novels_file, "skipgram", dim=size.dim, epochs=2, min_count=2).save(path)


@made
def chinese_model(chinese_file):
    return wv.load(chinese_file)


@made
def jieba():
    import jieba

    jieba.initialize()
    return jieba
