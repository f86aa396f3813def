"""The path without kernels against `tokenizers` on whole texts, and plain means."""

import numpy as np
import pytest
from static_folders import TEXTS, TOKENIZERS, odd_texts, random_table

from wordvane.embeddings.static import plain
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.text.pieces.tokenizer import PieceTokenizer, TextRule
from wordvane.text.pieces.vocabulary import PieceVocabulary

RULES = [TextRule("", drops_unknown=True, max_pieces=5), TextRule("", prompt="un ", max_pieces=4, keeps_end=True)]


def pieces_of(tokenizer, rule=RULES[0]):
    return PieceTokenizer(tokenizer.to_str().encode(), rule)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", ["bert", "bert-cased", "whitespace", "replaces-words", "unigram-whole", "bytes"])
def test_a_text_is_the_mean_of_the_pieces_of_all_of_it(kind, rule, is_weighted, monkeypatch):
    monkeypatch.setattr(plain, "_MAX_PRETOKENS", 50)
    monkeypatch.setattr(plain, "is_mostly_spaced", lambda _: True)
    tokenizer = TOKENIZERS[kind]()
    pieces = pieces_of(tokenizer, rule)
    table = random_table(tokenizer)
    weights = np.arange(len(table), dtype=np.float32) % 3 if is_weighted else None
    pooler = plain.PlainPooler(PieceVocabulary.from_tokenizer(pieces, tokenizer.get_vocab()), table, weights)
    texts = [*TEXTS, "the cat", *odd_texts(200)]
    out = TextVectors(np.full((len(texts), 6), np.nan, np.float32), np.full(len(texts), np.nan, np.float32))
    pooler.pool(texts, 0, False, 1, out)

    for text, vector, share in zip(texts, *out, strict=True):
        ids = tokenizer.encode(rule.prompt + text, add_special_tokens=False).ids
        ids = ids[-4:] if rule.keeps_end else ids[:5]
        known = [piece for piece in ids if piece != pieces.unknown_id]
        rows = known if rule.drops_unknown else ids
        row_weights = weights[rows] if is_weighted else np.ones(len(rows))
        expected = row_weights @ table[rows] / (row_weights.sum() or 1)
        short_vector, short_share = pooler.pool_short(text, False)
        assert short_vector.dtype == np.float32
        assert np.abs([vector - expected, short_vector - expected]).max() < 1e-6, text
        assert [share, short_share] == pytest.approx([len(known) / max(1, len(ids))] * 2)


def test_an_added_token_with_a_space_keeps_texts_whole():
    tokenizer = TOKENIZERS["bert"]()
    assert pieces_of(tokenizer).splits_at_spaces
    tokenizer.add_tokens(["the cat"])
    assert not pieces_of(tokenizer).splits_at_spaces
