import contextlib
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from entities import NAMES, sentences
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane import tagger
from wordvane.tagger.consistency import document_votes
from wordvane.tagger.features import Features
from wordvane.tagger.inference import TrainedNetwork
from wordvane.tagger.network import Network
from wordvane.tagger.schemes import tag_set
from wordvane.tagger.splitting import split_sentences

TRAIN = sentences(300, 0)
DEV = sentences(60, 1)
UNSEEN = sentences(100, 2, slice(40, None))
QUICK = {"hidden": 30, "epochs": 4}
PERSON = NAMES["PER"][0]
PLACE = NAMES["LOC"][0]


@pytest.mark.slow
def test_vectors_tell_the_kind_of_unseen_names_and_random_ones_do_not(vectors, trained):
    control = tagger.train(TRAIN, DEV, None, trained.settings, threads=1)
    assert max(control.history) > 0.9
    assert trained.evaluate(UNSEEN).f1 > 0.8 > 0.6 > control.evaluate(UNSEEN).f1


@pytest.mark.parametrize("changes", [{"hidden": 0}, {"freeze": True}, {"capitals": True}])
@pytest.mark.slow
def test_the_textbook_model(vectors, changes, tmp_path):
    found = tagger.train(TRAIN, DEV, vectors, tagger.Settings.textbook(**QUICK | {"lr": 0.01} | changes), threads=1)
    found.save(tmp_path / "tagger")
    assert tagger.load(tmp_path / "tagger").evaluate(DEV).f1 == max(found.history) > 0.7


@pytest.mark.parametrize(
    "settings", [tagger.Settings(hidden=7), tagger.Settings.textbook(), tagger.Settings.textbook(hidden=0)]
)
def test_numpy_runs_the_network_as_pytorch_does(vectors, settings):
    tokens = [one for one, _ in TRAIN[:9]]
    features = Features.from_training_data(vectors, settings, tokens[:5])
    tags = tag_set(["A"], bioes=settings.crf)
    network = Network(features, tags).eval()
    data = features.encode(tokens)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    tables = [table[data.rows] for table in (data.vectors, data.words, data.capitals, data.affixes)]
    expected = network(*map(torch.from_numpy, [*tables, data.positions])).detach()
    np.testing.assert_allclose(TrainedNetwork(network.to_arrays(), settings, tags).scores(data), expected, atol=1e-4)


@pytest.mark.slow
def test_it_stops_early_and_repeats_itself_and_leaves_pytorch_as_it_was(vectors):
    before = (torch.get_rng_state(), torch.get_num_threads())
    settings = tagger.Settings(hidden=30, patience=1, lr=0.01)
    first, second = (tagger.train(TRAIN, DEV, vectors, settings, seed=3, threads=1) for _ in range(2))
    assert first.history == second.history
    assert len(first.history) == np.argmax(first.history) + 2 < 50
    assert (torch.equal(torch.get_rng_state(), before[0]), torch.get_num_threads()) == (True, before[1])


@pytest.mark.slow
def test_a_sentence_is_tagged_alike_whatever_its_neighbours(trained):
    tokens = [one for one, _ in UNSEEN]
    assert trained.tag([[], *tokens]) == [[], *(trained.tag([one])[0] for one in tokens)]
    assert trained.tag([TRAIN[0][0]]) == [TRAIN[0][1]]
    assert len(trained.tag([[""]])[0]) == 1


def test_uses_of_a_capitalized_word_in_one_document_vote_on_its_type():
    marginals = np.array([[0, 0.4, 0.6, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 0, 1]])
    found = document_votes(marginals, ["O", "B-A", "S-A", "S-B"], [["Rose", "ROSE"], ["rose"], ["Rose"]], [1, 1, 2])
    np.testing.assert_allclose(found, [[1, 0, 0, 1], [1, 1, 1, 0], [0] * 4, [0] * 4], atol=1e-6)


@pytest.mark.slow
def test_raw_text_gives_offsets_without_pytorch(trained, tmp_path):
    text = f"😀 we saw {PERSON}\u00a0{PERSON} near the {PLACE}.\r\nthen of {PLACE}"
    assert trained.predict(text) == [
        (f"{PERSON}\u00a0{PERSON}", "PER", 9, 22),
        (PLACE, "LOC", 32, 38),
        (PLACE, "LOC", len(text) - 6, len(text)),
    ]
    assert trained.predict_each(["", text, " \n"]) == [[], trained.predict(text), []]
    trained.save(path := str(tmp_path / "tagger"))
    code = f"import sys, wordvane; assert wordvane.tagger.load({path!r}).predict('we saw {PLACE}')"
    code += "; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("by_character", [False, True])
@pytest.mark.slow
def test_chinese(by_character, tmp_path):
    places = ["北京", "上海", "广州", "乌鲁木齐"]
    random = np.random.default_rng(0)
    pairs = []
    for place in random.choice(places, 80).tolist():
        words = [str(random.choice(["我们", "他"])), "在", place, "工作", "。"]
        spans = [(list(word) if by_character else [word], word == place) for word in words]
        tags = [("I-LOC" if is_place else "O") for tokens, is_place in spans for _ in tokens]
        pairs.append(([token for tokens, _ in spans for token in tokens], tags))
    tagger.train(pairs, pairs[:20], None, tagger.Settings(**QUICK), threads=1).save(tmp_path / "tagger")
    found = tagger.load(tmp_path / "tagger")
    assert ("by character" in repr(found)) == by_character
    assert found.predict("他在 乌鲁木齐工作。我们在上海工作。") == [("乌鲁木齐", "LOC", 3, 7), ("上海", "LOC", 13, 15)]


def test_marks_that_training_never_saw_stand_as_plain_ones(vectors):
    features = Features(model=vectors, settings=tagger.Settings(), by_character=False, words=["。"], affixes=[])
    assert " ".join(map(features.simplify_punctuation, "“ ’s — 😀 。 café".split())) == "\" 's -- - 。 café"  # noqa: SIM905


def test_unknown_words_get_vectors_from_their_parts():
    model = wv.Embeddings(["anglo", "french", "北", "京"], np.eye(4))
    composing = Features(model=model, settings=tagger.Settings(), by_character=False, words=[], affixes=[])
    plain = replace(composing, settings=tagger.Settings(unseen=False))
    texts = ["Anglo-French", "北京", "French", "zzz"]
    np.testing.assert_allclose(
        composing.vectors_of(texts) ** 2, [[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5], [0, 1, 0, 0], [0] * 4], atol=1e-6
    )
    assert plain.vectors_of(texts).any(axis=1).tolist() == [False, False, True, False]


@pytest.mark.slow
def test_raw_text_is_cut_as_the_corpora_are():
    text = "Dr. O'Neil didn't pay $1,000.50 to AT&T's U.S.-based arm. \"Go!\" 他在北京。\nEnd"
    assert [" ".join(text[a:b] for a, b in one) for one in split_sentences(text, False)] == [
        "Dr. O'Neil did n't pay $ 1,000.50 to AT&T 's U.S. - based arm .",
        '" Go ! "',
        "他 在 北京 。",
        "End",
    ]


@given(st.text("ab Z.'’n t-1,。北京\n\ud800😀"), st.booleans())
@pytest.mark.slow
def test_tokens_are_all_of_a_text_but_its_spaces(text, by_character):
    assert "".join(text[a:b] for one in split_sentences(text, by_character) for a, b in one) == "".join(text.split())


@given(st.integers(0, 6_000), st.sampled_from(b'019 "-[{x\xff'))
@pytest.mark.slow
def test_a_damaged_file_loads_or_is_our_error(trained, tmp_path_factory, position, byte):
    trained.save(path := tmp_path_factory.mktemp("damage") / "tagger")
    content = bytearray(path.read_bytes())
    content[position] = byte
    path.write_bytes(content)
    with contextlib.suppress(wv.WordvaneError):
        assert len(tagger.load(path).tag([TRAIN[0][0]])[0]) == len(TRAIN[0][0])


@pytest.mark.slow
def test_divergence_names_a_lower_learning_rate(vectors, monkeypatch):
    monkeypatch.setattr(Network, "backpropagate", lambda *_: np.nan)
    with pytest.raises(wv.TrainingError, match=r"try `lr=0\.001`"):
        tagger.train(DEV, DEV, vectors, tagger.Settings(hidden=3), threads=1)


@pytest.mark.slow
def test_the_summary_gives_the_best_epoch(trained):
    summary = dict(trained.summary())
    assert summary["Tagger"] == "of LOC, PER, by word"
    assert f"after epoch {np.argmax(trained.history) + 1} of {len(trained.history)}" in summary["Dev F1"]


@pytest.mark.slow
def test_misuse(vectors, trained, tmp_path):
    nothing = [(["a"], ["O"])]
    vectors.save(tmp_path / "model")
    for call, message in [
        (lambda: tagger.train(nothing, DEV, vectors), "training data has no entities.*`tag_column`"),
        (lambda: tagger.train(TRAIN, nothing, vectors), "dev data has no entities"),
        (lambda: tagger.train(TRAIN, [], vectors), "is empty"),
        (lambda: tagger.train([(["a", "b"], ["O"])], DEV, vectors), "2 tokens and 1 tags"),
        (lambda: trained.evaluate([(["a"], ["B-ORG"])]), "unknown tag 'B-ORG'"),
        (lambda: trained.tag(["raw text"]), "use predict"),
        (lambda: tagger.load(tmp_path / "model"), "holds 'embeddings'"),
        (lambda: tagger.Settings(dropout=1), "dropout"),
    ]:
        with pytest.raises(wv.WordvaneError, match=message):
            call()


@pytest.mark.slow
def test_a_tagger_is_not_saved_under_a_name_that_promises_another_format(trained, tmp_path):
    with pytest.raises(wv.SettingsError, match=r"promises.*\.tagger"):
        trained.save(tmp_path / "people.onnx")
