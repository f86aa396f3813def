import numpy as np

import wordvane as wv

TEXT = """\
Art. The party started late in the evening. Modern ART, said Dr. Lee, is for everyone here. It is art again, as before.
服务不错。这家酒店的房间很干净，我们都很满意。下次再来。
Brief.
"""


def test_the_first_full_sentence_with_the_word_itself(tmp_path):
    (tmp_path / "text").write_text(TEXT, "utf-8")
    words = ["art", "房间", "brief", "part", "干"]
    model = wv.Embeddings(words, np.eye(5), tokenizer=wv.Tokenizer())
    assert wv.find_examples(model, ["Art", *words[1:]], tmp_path / "text") == {
        "Art": "Modern ART, said Dr. Lee, is for everyone here.",
        "房间": "这家酒店的房间很干净，我们都很满意。",
        "brief": "Brief.",
    }


def test_a_long_sentence_is_clipped_around_the_word(animals):
    (example,) = wv.find_examples(
        animals, "cat", [{"body": "word " * 500 + "(cat) " + "more " * 500}], column="body"
    ).values()
    assert example.startswith("…word ")
    assert example.endswith(" more…")
    assert "(cat)" in example
    assert len(example) < 220


def test_phrases_and_ids():
    lines = ["York is old."] * 3 + [f"We love New York, day {i}, a{i} b{i}." for i in range(5)]
    model = wv.train(wv.Corpus.read(lines[::-1], phrases=wv.Phrases(passes=2)), wv.SkipGram(dim=2, epochs=1))
    assert wv.find_examples(model, ["york", *model.phrases[:1]], lines[::-1]) == {
        "york": lines[0],
        model.phrases[0]: lines[-1],
    }
    assert wv.find_examples(wv.Embeddings([7], [[1]]), [7], [[17, 70], [1, 7]]) == {7: "1 7"}
