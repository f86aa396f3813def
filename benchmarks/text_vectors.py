"""Time `embed` against fastText's `get_sentence_vector` and model2vec's `encode`, on the same words.

    python benchmarks/text_vectors.py en.txt en_fasttext.wv --plain en.wv --prose prose.txt
    python benchmarks/text_vectors.py zh.txt zh_fasttext.wv --plain zh.wv --prose zh.txt

The text is split into words beforehand, for all sides, and cut into paragraphs and short texts. fastText gets the
subword model as a .bin, unless `--bin` names another. model2vec gets the plain model's words and vectors, with a
WordPiece tokenizer, which is its fastest.

With `--prose`, both sides also get raw text. model2vec then has a vocabulary of word pieces, like its published models,
which is learnt from that text, and takes Chinese characters one by one. Rates count wordvane's tokens for both.

wordvane remembers the words that it has met, so it is timed twice. At *first sight* the model has embedded nothing. *In
use*, it has embedded other texts of the same amount. No timing is of texts that the model has seen.
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import fasttext
import measure
import numpy as np
from common import show, show_header, show_machine
from xopen import xopen

import wordvane as wv
from wordvane.text.vocabulary import Vocabulary

LENGTHS = {"paragraphs": 100, "short texts": 10}  # in words
SAMPLES = 4  # of different texts, each of which is timed once
PIECES = 30_000  # about as many as BERT has
ONE_BY_ONE = 10_000  # short texts in a sample, each with a call of its own

Texts = list[Any]
Job = Callable[[Texts], object]


def read_lines(path: Path, characters: int) -> list[str]:
    """Return the first lines of a file, which hold about so many characters."""
    with xopen(path, "rt", encoding="utf-8") as file:
        return [line.strip() for line in file.readlines(characters) if line.strip()]


def read_words(path: Path, model: wv.Embeddings, count: int) -> list[str]:
    """Return the first words of a file, as the model's tokenizer splits them."""
    words: list[str] = []
    with xopen(path, "rt", encoding="utf-8") as file:
        while len(words) < count and (lines := file.readlines(1 << 21)):
            words += chain.from_iterable(wv.Corpus.read(lines, tokenizer=model.tokenizer))
    return words[:count]


def cut(items: list[Any], length: int) -> list[Any]:
    return [items[start : start + length] for start in range(0, len(items) - length + 1, length)]


def samples_of(texts: Texts) -> list[Texts]:
    return cut(texts, len(texts) // SAMPLES)


def seconds_of(job: Job, texts: Texts) -> float:
    [timing] = measure.calls(partial(job, texts), budget=0, rounds=0)
    return timing.first_seconds


def peer_seconds(job: Job, samples: list[Texts]) -> float:
    """Return the time for one sample, from a fifth of each: the peers are slow, and remember nothing."""
    return 5 * statistics.median(seconds_of(job, sample[::5]) for sample in samples)


def our_seconds(model: wv.Embeddings, job_of: Callable[[wv.Embeddings], Job], samples: list[Texts]) -> list[float]:
    """Return the time for one sample at first sight, and in use."""

    def fresh_job() -> Job:
        fresh = model.using()
        _ = fresh.vectors
        return job_of(fresh)

    first_sight = statistics.median(seconds_of(fresh_job(), sample) for sample in samples[1:])
    job = fresh_job()
    job(samples[0])
    return [first_sight, statistics.median(seconds_of(job, sample) for sample in samples[1:])]


def as_model2vec(model: wv.Embeddings) -> Any:
    """Return a static model with the same words and vectors."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    pieces = {word: row for row, word in enumerate([*model.words, "[UNK]"])}
    tokenizer = Tokenizer(models.WordPiece(pieces, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(handle_chinese_chars=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return StaticModel(np.vstack([model.vectors, np.zeros((1, model.dim), np.float32)]), tokenizer, normalize=False)


def model2vec_of_pieces(texts: list[str], dim: int) -> Any:
    """Return a static model with BERT's kind of tokenizer, learnt from the texts, and random vectors."""
    from model2vec import StaticModel
    from tokenizers import BertWordPieceTokenizer, Tokenizer

    learner = BertWordPieceTokenizer()
    learner.train_from_iterator(texts, vocab_size=PIECES, limit_alphabet=PIECES // 4, show_progress=False)
    tokenizer = Tokenizer.from_str(learner.to_str())
    vectors = np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), dim), np.float32)
    return StaticModel(vectors, tokenizer, normalize=False)


def one_by_one(embed: Callable[[str], object]) -> Job:
    return lambda texts: list(map(embed, texts))


def race(name: str, tokens: int, ours: list[float], peers: list[float]) -> None:
    rates = [tokens / seconds / 1e6 for seconds in ours + peers]
    ratios = [" / ".join(f"{peer / seconds:.1f}×" for seconds in ours) for peer in peers]
    show(name, *rates, *ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("text", type=Path, help="English or Chinese")
    parser.add_argument("subwords", type=Path, help="our fastText model of it")
    parser.add_argument("--plain", type=Path, required=True, help="a model without n-grams")
    parser.add_argument("--bin", type=Path, help="a model in fastText's format")
    parser.add_argument("--prose", type=Path, help="raw text, with capitals and punctuation or without spaces")
    parser.add_argument("--words", type=int, default=1_000_000, help="in each sample")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = str(options.threads)
    show_machine(options.threads, ["fasttext", "model2vec"])

    plain = wv.load(options.plain)
    subwords = wv.load(options.subwords)
    with tempfile.TemporaryDirectory() as folder:
        binary = options.bin or Path(folder) / "model.bin"
        if not options.bin:
            wv.export(subwords, binary, "fasttext-bin")
        peer = fasttext.load_model(str(binary))
        models = {"plain model": plain, "subword model": subwords, "fastText's .bin": wv.load(binary)}
    static = as_model2vec(plain)
    peers = [one_by_one(peer.get_sentence_vector), partial(static.encode, max_length=None)]
    words = read_words(options.text, plain, SAMPLES * options.words)

    def batch_job(model: wv.Embeddings, pooling: Any = None) -> Job:
        return partial(model.embed, pooling=pooling, threads=options.threads)

    columns = ["First sight", "In use", "fastText", "model2vec", "Against fastText", "Against model2vec"]
    show_header("Million tokens a second", *columns)
    for kind, length in LENGTHS.items():
        samples = samples_of(list(map(" ".join, cut(words, length))))
        tokens = length * len(samples[0])
        theirs = [peer_seconds(job, samples) for job in peers]
        for name, model in models.items():
            model.using().embed(samples[0][:1000])  # which loads the kernels
            race(f"{kind}, {name}", tokens, our_seconds(model, batch_job, samples), theirs)
        by_frequency = partial(batch_job, pooling="frequency")
        race(f"{kind}, by frequency", tokens, our_seconds(plain, by_frequency, samples), theirs)

    samples = [sample[:ONE_BY_ONE] for sample in samples]
    theirs = [peer_seconds(one_by_one(embed), samples) for embed in (peer.get_sentence_vector, static.encode)]
    for name, model in models.items():
        ours = our_seconds(model, lambda model: one_by_one(model.embed), samples)
        race(f"one short text a call, {name}", length * len(samples[0]), ours, theirs)

    if options.prose:
        is_chinese = sum(map(str.isascii, words[:1000])) < 500
        samples = samples_of(read_lines(options.prose, SAMPLES * options.words * (1 if is_chinese else 6) // 2))
        tokens = round(statistics.median(10 * sum(len(plain.tokenize(text)) for text in s[::10]) for s in samples[1:]))
        imported = wv.Embeddings.from_data(
            plain.data._replace(vocabulary=Vocabulary(plain.words, None, is_imported=True))
        )
        static = model2vec_of_pieces(samples[0], plain.dim)
        theirs = [peer_seconds(partial(static.encode, max_length=None), samples)]
        show_header("Raw text, million tokens a second", "First sight", "In use", "model2vec", "Against model2vec")
        for name, model in {"plain model": plain, "subword model": subwords, "downloaded vectors": imported}.items():
            race(name, tokens, our_seconds(model, batch_job, samples), theirs)


if __name__ == "__main__":
    main()
