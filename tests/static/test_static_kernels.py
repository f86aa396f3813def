"""The kernels against `tokenizers`, and against the plain means."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from static_folders import COMPILED, NOT_COMPILED, TEXTS, TOKENIZERS, odd_texts, write_model2vec

import wordvane as wv
from wordvane.embeddings.static import embedder, plain
from wordvane.embeddings.static.compiled import CompiledPooler
from wordvane.embeddings.static.compiled_tokenizer import CompiledTokenizer, Workspace, code_points
from wordvane.kernels.piece_means import mean_pieces
from wordvane.text.pieces.tokenizer import PieceTokenizer, TextRule, lengths_of


def compiled(tokenizer):
    return CompiledTokenizer.of(PieceTokenizer(tokenizer.to_str().encode(), TextRule("")))


def split(tokenizer, texts):
    """Return each text's ids by the kernels, or None if they leave it."""
    text = code_points("".join(texts))
    workspace = Workspace(len(texts), len(text), max(map(len, texts)))
    compiled(tokenizer).split(text, lengths_of(texts), workspace)
    ids = iter(workspace.ids[: workspace.counts.clip(0).sum()].tolist())
    return [None if count < 0 else [next(ids) for _ in range(count)] for count in workspace.counts]


@pytest.mark.parametrize("kind", COMPILED)
def test_the_pieces_are_those_of_tokenizers(kind):
    tokenizer = TOKENIZERS[kind]()
    texts = TEXTS + odd_texts(3_000) + ["the cat" * 50, "a" * 2_000]
    found = split(tokenizer, texts)
    for text, ids, expected in zip(texts, found, tokenizer.encode_batch(texts, add_special_tokens=False), strict=True):
        assert ids in (None, expected.ids), text
    assert None not in found[:4]  # ordinary text is not left to `tokenizers`
    assert found.count(None) < 0.7 * len(texts)


@pytest.mark.parametrize("kind", NOT_COMPILED)
def test_a_tokenizer_that_looks_further_is_left_alone(kind):
    assert compiled(TOKENIZERS[kind]()) is None


@pytest.mark.parametrize("dim", [1, 7, 16, 100, 256, 339])
@pytest.mark.parametrize(("keeps_end", "drops_unknown", "normalizes"), [(False, True, True), (True, False, False)])
def test_means_of_every_width(dim, keeps_end, drops_unknown, normalizes):
    rng = np.random.default_rng(0)
    table = rng.standard_normal((9, dim), dtype=np.float32)
    table.flags.writeable = False
    texts = [rng.integers(0, 9, size, np.int32) for size in (1, 0, 12, 5_000, 9_000)] + [np.int32([3, 3])]
    vectors = np.full((len(texts), dim), np.nan, np.float32)
    coverage = np.full(len(texts), np.nan, np.float32)
    rule = (6_000, keeps_end, 3, drops_unknown, normalizes)
    mean_pieces(table, np.concatenate(texts), lengths_of(texts), *rule, vectors, coverage)
    for ids, vector, share in zip(texts, vectors, coverage, strict=True):
        ids = ids[-6_000:] if keeps_end else ids[:6_000]
        rows = table[ids[ids != 3] if drops_unknown else ids].astype(float)
        mean = rows.sum(axis=0) / max(1, len(rows))
        np.testing.assert_allclose(vector, mean / ((normalizes and np.linalg.norm(mean)) or 1), atol=1e-4)
        assert share == pytest.approx((ids != 3).sum() / max(1, len(ids)))


@pytest.mark.parametrize("kind", ["bert", "unigram", "bytes", "digits"])
def test_a_texts_vector_is_the_same_by_every_way(kind, tmp_path, monkeypatch):
    folder = write_model2vec(tmp_path, kind, max_length=9, normalize=True)
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"q": "un "}, "default_prompt_name": "q"}')
    texts = [*TEXTS, *odd_texts(200), "cat \ud800 sat", "cat " * 1_000]
    with monkeypatch.context() as patch:
        patch.setattr(embedder, "repays_compiling", lambda _: False)
        expected, expected_coverage = wv.load(folder).embed(texts, return_coverage=True)

    monkeypatch.setattr(embedder, "_SECONDS_PER_PIECE", 0)
    monkeypatch.setattr(plain.PlainPooler, "_cut", None)
    model = wv.load(folder)
    vectors, coverage = model.embed(texts * 20, return_coverage=True, threads=2)
    np.testing.assert_allclose(vectors, np.tile(expected, (20, 1)), atol=1e-6)
    np.testing.assert_allclose(coverage, np.tile(expected_coverage, 20))
    with ThreadPoolExecutor(3) as executor:
        np.testing.assert_allclose(list(executor.map(model.embed, texts)), expected, atol=1e-6)
    assert model.embed([]).shape == (0, 6)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).embed(texts), expected, atol=1e-6)


def test_a_tokenizer_with_more_pieces_than_rows_never_reaches_a_kernel():
    pieces = PieceTokenizer(TOKENIZERS["bert"]().to_str().encode(), TextRule(""), size=5)
    with pytest.raises(wv.FormatError, match="pieces without vectors"):
        CompiledPooler(pieces, np.zeros((5, 2), np.float32))
