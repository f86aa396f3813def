"""Tiny tokenizers of every family, and the folders of static models that have them."""

import json
import random

import numpy as np
import pytest

tokenizers = pytest.importorskip("tokenizers")
safetensors_numpy = pytest.importorskip("safetensors.numpy")

from tokenizers import AddedToken, Regex, models, normalizers, pre_tokenizers

WORDS = ["the", "cat", "sat", "king", "queen", "walk", "bank", "un", "中国", "银行"]
ENDINGS = ["s", "ing", "ed", "at"]
CHARACTERS = [*"abcdefghijklmnopqrstuvwxyzK0123456789,.!'[]é中国银行，"]
TEXTS = [
    "The cats sat, walking!",
    "the King's queen",
    "中国银行，中国人",
    "the ☃ cat ☃☃ sat",
    "[PAD] the [UNK] cat",
    "  Café\tcafe\u0301 \r\n 12  ",
    "the " * 30 + "king",
    " " * 40 + "cat",
]
_SPECIAL = ["[UNK]", "[PAD]"]
_BITS = [*WORDS, *ENDINGS, *"   '[,!_1aK\n\t\0\x85\xa0\u3000\u200b\u200d▁éİΣß…ﬁ한ｶﾞ😀\u0301\u0323", "'ll", "'re", "\r\n"]
_BITS += ["[PAD]", "[pad]", "[ pad ]", "a" * 12]


def odd_texts(count):
    """Return short texts of everything that a tokenizer may treat specially."""
    rng = random.Random(0)
    return ["".join(rng.choices(_BITS, k=rng.randrange(8))) for _ in range(count)]


def _wordpiece(normalizer, splitter):
    pieces = [*_SPECIAL, *WORDS, *CHARACTERS, *(f"##{piece}" for piece in ENDINGS + CHARACTERS)]
    ids = {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}
    return _assemble(models.WordPiece(ids, unk_token="[UNK]", max_input_chars_per_word=14), normalizer, splitter)


def _unigram(normalizer, splitter, **options):
    pieces = [*_SPECIAL, "▁", *(f"▁{word}" for word in WORDS), "▁the▁cat", "king", "中国", *ENDINGS, *CHARACTERS]
    scores = [(piece, -4 - (i * 7 % 5) / 2) for i, piece in enumerate(dict.fromkeys(pieces))]  # with many ties
    return _assemble(models.Unigram(scores, unk_id=0, **options), normalizer, splitter)


def _byte_pairs(normalizer, splitter):
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str
    merges = []
    for word in ["king", "ing", "'ll", "'s", "aaaa", "  ", "中国", " King", *(f" {word}" for word in WORDS)]:
        [(letters, _)] = to_bytes(word)
        merges += [(letters[:end], letters[end]) for end in range(1, len(letters))]
    merges = sorted(set(merges), key=lambda pair: (not pair[0].startswith("Ġ"), len(pair[0]), pair))
    pieces = [*_SPECIAL, *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    return _assemble(models.BPE({piece: i for i, piece in enumerate(pieces)}, merges), normalizer, splitter)


def _assemble(model, normalizer, splitter):
    tokenizer = tokenizers.Tokenizer(model)
    if normalizer:
        tokenizer.normalizer = normalizers.Sequence(normalizer)
    tokenizer.pre_tokenizer = splitter
    tokenizer.add_special_tokens([AddedToken("[UNK]", normalized=False), AddedToken("[PAD]", normalized=True)])
    return tokenizer


def _spacing_out():
    """Return the normalizer that model2vec gives a model that it distils."""
    marks = [normalizers.Replace(mark, f" {mark} ") for mark in ",!["]
    first = [normalizers.NFKC(), normalizers.Replace(Regex(" {2,}"), " ")]
    return [*first, *marks, normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]


def _after_spaces(splitter):
    return pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), splitter])


# The kernels can do the work of these,
COMPILED = {
    "bert": lambda: _wordpiece([normalizers.BertNormalizer()], pre_tokenizers.BertPreTokenizer()),
    "bert-cased": lambda: _wordpiece([normalizers.BertNormalizer(lowercase=False)], pre_tokenizers.BertPreTokenizer()),
    "whitespace": lambda: _wordpiece([normalizers.Lowercase()], pre_tokenizers.Whitespace()),
    "wordpiece-spaced": lambda: _wordpiece(_spacing_out(), pre_tokenizers.WhitespaceSplit()),
    "unigram": lambda: _unigram([normalizers.NFKC(), normalizers.Lowercase()], pre_tokenizers.Metaspace()),
    "unigram-words": lambda: _unigram([normalizers.NFD()], _after_spaces(pre_tokenizers.Metaspace())),
    "unigram-whole": lambda: _unigram(_spacing_out(), pre_tokenizers.Metaspace(split=False)),
    "bytes": lambda: _byte_pairs([], pre_tokenizers.ByteLevel(add_prefix_space=False)),
    "bytes-prefixed": lambda: _byte_pairs([normalizers.NFC()], pre_tokenizers.ByteLevel(add_prefix_space=True)),
}
# and not of these.
NOT_COMPILED = {
    "replaces-words": lambda: _wordpiece([normalizers.Replace("the cat", "king")], pre_tokenizers.Whitespace()),
    "digits": lambda: _wordpiece([], _after_spaces(pre_tokenizers.Digits())),
    "strips-early": lambda: _unigram(_spacing_out()[::-1], pre_tokenizers.Metaspace()),
    "collapses-early": lambda: _unigram(_spacing_out()[:4], pre_tokenizers.Metaspace()),
    "never-prepends": lambda: _unigram([], pre_tokenizers.Metaspace(prepend_scheme="never")),
    "bytes-unsplit": lambda: _byte_pairs([], pre_tokenizers.ByteLevel(use_regex=False)),
}
TOKENIZERS = COMPILED | NOT_COMPILED


def random_table(tokenizer, dim=6):
    return np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), dim), dtype=np.float32)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write_modules(folder, *modules):
    """Write modules.json from pairs of a class's name and a folder."""
    entries = [{"type": f"sentence_transformers.models.{kind}", "path": path} for kind, path in modules]
    write_json(folder / "modules.json", [entry | {"idx": i, "name": str(i)} for i, entry in enumerate(entries)])


def write_model2vec(folder, kind="bert", dim=6, tensors=None, **config):
    """Write a model as model2vec does, and return the folder."""
    tokenizer = TOKENIZERS[kind]()
    write_json(folder / "config.json", config)
    tokenizer.save(str(folder / "tokenizer.json"))
    tensors = {"embeddings": random_table(tokenizer, dim)} | (tensors or {})
    safetensors_numpy.save_file(tensors, folder / "model.safetensors")
    return folder
