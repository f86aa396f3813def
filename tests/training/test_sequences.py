import numpy as np
import pytest

import wordvane as wv

WALKS = (np.random.default_rng(0).integers(40, size=(3_000, 1)) + np.arange(6)) % 40  # n is followed by n + 1


@pytest.mark.parametrize("method", [wv.SkipGram, wv.CBOW])
@pytest.mark.parametrize(("direction", "expected"), [("forward", {8}), ("backward", {6}), ("both", {6, 8})])
def test_one_side_as_the_window(method, direction, expected):
    model = wv.train(WALKS, method(dim=16, window=1, epochs=10, sample=0, direction=direction), threads=1)
    assert {item for item, chance in model.predict_context(7, None) if chance > 0.2} == expected
    contexts = {np.ravel(pair.context).tolist()[-1] for pair in model.training_pairs([6, 7, 8]) if pair.centre == 7}
    if direction != "both":
        assert contexts == (expected if method is wv.SkipGram else {6, 8} - expected)


def test_an_item_that_never_predicts_has_no_input_vector():
    model = wv.train([[1, 2, 3]] * 50, wv.SkipGram(dim=4, direction="forward", centre=False))
    assert model.input_vectors.any(axis=1).tolist() == [True, True, False]
    assert model.output_vectors.any(axis=1).tolist() == [False, True, True]


def test_the_whole_sequence_as_the_window():
    sequences = [list(range(length)) for length in (2, 30, 5)]
    model = wv.train(sequences, wv.SkipGram(dim=4, window="all", epochs=3, sample=0))
    assert model.training.examples == 3 * sum(len(items) * (len(items) - 1) for items in sequences)
    for method in (wv.GloVe, wv.SVD):
        settings = wv.train(WALKS, method(dim=2, window="all")).training.settings
        assert (settings["window"], settings["weights"]) == (5, "flat")
    with pytest.raises(wv.SettingsError, match="the longest has 10,001"):
        wv.train([range(10_001)], wv.SkipGram(window="all"))


def test_the_rate_can_end_above_zero():
    def travelled(**rates):
        model = wv.train(WALKS, wv.SkipGram(dim=8, epochs=1, sample=0, centre=False, **rates), threads=1)
        return np.linalg.norm(model.vectors - start)

    start = wv.train(WALKS, wv.SkipGram(dim=8, epochs=1, sample=0, centre=False, lr=1e-9), threads=1).vectors
    assert travelled(lr=1e-6, final_lr=1e-6) == pytest.approx(2 * travelled(lr=1e-6), rel=0.1)
