import numpy as np
import pytest

import wordvane as wv
from wordvane.cli.shared.spelling import with_options
from wordvane.formats.exporting import format_for


def test_the_projector_has_a_label_for_every_row(subword_model, tmp_path):
    odd = wv.Embeddings(["房间", "", "\u3000", "a\tb\n", 7], np.arange(10).reshape(5, 2) / 3)
    wv.export(odd, tmp_path / "odd", "projector")
    assert (tmp_path / "odd/metadata.tsv").read_text("utf-8").split("\n") == [
        "房间",
        "''",
        r"'\u3000'",
        r"a\tb\n",
        "7",
        "",
    ]
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "odd/vectors.tsv", np.float32, delimiter="\t"), odd.vectors)
    assert 'tensor_path: "vectors.tsv"' in (tmp_path / "odd/projector_config.pbtxt").read_text()
    assert "3 words are written with escapes" in wv.lost_in(odd, "projector")[-1]

    wv.export(subword_model, tmp_path / "odd", "projector")
    header, first, *_ = (tmp_path / "odd/metadata.tsv").read_text("utf-8").split("\n")
    assert (header, first) == ("word\tcount", f"{subword_model.words[0]}\t{subword_model.counts[0]}")


def test_the_projector_needs_a_folder_and_two_dimensions(animals, tmp_path):
    (tmp_path / "file").write_text("precious")
    for model, name, message in [(animals, "file", "go in a folder"), (animals.shrink(dim=1), "new", "two dimensions")]:
        with pytest.raises(wv.OutputError, match=message):
            wv.export(model, tmp_path / name, "projector")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_what_a_format_cannot_hold(animals, model, subword_model):
    assert wv.lost_in(animals, "word2vec-binary") == wv.lost_in(model, "wordvane") == []
    assert "tokenizer" in wv.lost_in(model, "glove-text")[0]
    assert "no vectors for unseen words" in wv.lost_in(subword_model, "word2vec-text")[1]
    assert "unseen" not in " ".join(wv.lost_in(subword_model, "fasttext-bin"))
    assert wv.lost_in(wv.Embeddings([7], [[1]]), "glove-text") == [
        "glove-text holds no integers, so 1 ids become strings."
    ]


@pytest.mark.parametrize(
    ("name", "advice"),
    [("v.bin", "Add --format word2vec-binary or --format fasttext-bin,"), ("v.csv", "what to write with --format.")],
)
def test_the_advice_on_a_name_is_in_pythons_spelling_and_becomes_the_commands(name, advice):
    with pytest.raises(wv.SettingsError) as caught:
        format_for(name)
    assert "--" not in str(caught.value)
    assert advice in with_options(str(caught.value))
