import sys
from dataclasses import replace

import numpy as np
import pytest
from command import run
from planted import purity, topic_lines

import wordvane as wv

torch = pytest.importorskip("torch")

import gpu_twin

from wordvane.training.core import loop
from wordvane.training.engines.cuda import device as cards
from wordvane.training.engines.cuda import engine
from wordvane.training.word2vec import cuda as word2vec

METHODS = {
    "skipgram": wv.SkipGram(dim=20, epochs=8),
    "cbow": wv.CBOW(dim=20, epochs=8, negatives=7),
    "forward": wv.SkipGram(dim=20, epochs=8, direction="forward", window="all"),
    "backward": wv.CBOW(dim=20, epochs=8, direction="backward", noise_exponent=0.2),
    "fasttext": wv.FastText(dim=20, epochs=8),
    "fasttext-cbow": wv.FastText(dim=20, epochs=8, architecture="cbow"),
    "glove": wv.GloVe(dim=20),
}


@pytest.fixture
def on_twin(monkeypatch):
    monkeypatch.setattr(cards, "find_device", lambda _: gpu_twin.card())


@pytest.fixture
def on_gpu_or_twin(request):
    if not torch.cuda.is_available():
        request.getfixturevalue("on_twin")


@pytest.fixture(scope="module")
def corpus():
    return wv.Corpus.read([*topic_lines(200, 80_000), "alone", "alone"])


@pytest.mark.parametrize("name", METHODS)
def test_it_learns_what_the_processor_does(corpus, name, on_gpu_or_twin, tmp_path):
    seen, plain = [], wv.train(corpus, METHODS[name], threads=1)
    wv.train(corpus, METHODS[name], device="cuda", progress=seen.append).save(tmp_path / "model.wv")
    model = wv.load(tmp_path / "model.wv")
    assert purity(model.shrink(words=200)) > 0.95
    assert (model.words, model.training.settings) == (plain.words, plain.training.settings)
    assert (model.training.device, model.training.matrix) == ("cuda", plain.training.matrix)
    assert model.training.examples == pytest.approx(plain.training.examples, rel=0.01)
    assert model.training.losses[-1] == pytest.approx(plain.training.losses[-1], rel=0.15, abs=0.001)
    assert model["alone"].any() == plain["alone"].any()
    assert seen[-1].tokens == seen[-1].total


@pytest.mark.parametrize("name", ["skipgram", "cbow", "fasttext", "glove"])
def test_large_batches_do_not_make_a_tiny_vocabulary_diverge(name, on_gpu_or_twin, monkeypatch):
    monkeypatch.setattr(engine, "_LEAST_STEPS", 150)
    model, plain = (wv.train(topic_lines(52, 100_000), METHODS[name], device=device) for device in ("cuda", "cpu"))
    assert purity(model) > 0.95
    assert model.training.losses[-1] == pytest.approx(plain.training.losses[-1], rel=0.03, abs=0.001)


@pytest.mark.parametrize("name", ["skipgram", "cbow", "fasttext", "glove"])
def test_a_whole_run_of_the_kernels_matches_the_twin_s(card, name, monkeypatch):
    monkeypatch.setattr(engine, "_LEAST_STEPS", 6)
    text, method, models = topic_lines(24, 300), replace(METHODS[name], epochs=2), []
    if card.device.type == "cuda":
        pytest.skip("a GPU draws other random numbers than the twin")
    for one in (card, gpu_twin.card()):
        monkeypatch.setattr(cards, "find_device", lambda _, one=one: one)
        models.append(wv.train(text, method, device="cuda"))
    assert np.allclose(models[0].vectors, models[1].vectors, atol=1e-4)
    assert models[0].training.losses == pytest.approx(models[1].training.losses, rel=1e-4)


def test_balancing_changes_the_means_and_no_score(corpus, on_twin, monkeypatch):
    balance, checked = word2vec.Word2VecCudaEngine.balance, []

    def tilt_and_balance(self):
        inputs, outputs = (side.table for side in self.sides)
        if not checked:
            inputs[:, 0], outputs[:, 0] = -0.1, 10
            scores = inputs @ outputs.T
            balance(self)
            checked.append((torch.allclose(inputs @ outputs.T, scores, atol=1e-4), float(outputs[:, 0].mean())))

    monkeypatch.setattr(word2vec.Word2VecCudaEngine, "balance", tilt_and_balance)
    wv.train(corpus, wv.SkipGram(dim=20, epochs=2), device="cuda")
    assert checked == [(True, pytest.approx(8, abs=0.1))]


@pytest.mark.parametrize("name", ["fasttext", "glove"])
def test_a_resumed_run_ends_where_a_whole_one_does(corpus, name, on_gpu_or_twin, tmp_path, monkeypatch):
    def stop(progress):
        if progress.stage == "training" and progress.tokens > progress.total / 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_REPORT_SECONDS", 0.001)
    how = {"checkpoint": tmp_path / "run", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        wv.train(corpus, METHODS[name], device="cuda", checkpoint_every=0, progress=stop, **how)
    with pytest.raises(wv.SettingsError, match="device is cpu now, and was cuda"):
        wv.train(corpus, METHODS[name], **how)
    resumed, whole = (wv.train(corpus, METHODS[name], device="cuda", **given) for given in (how, {}))
    assert np.allclose(resumed.vectors, whole.vectors, atol=0.05 * torch.cuda.is_available())
    assert resumed.training.examples == whole.training.examples


@pytest.mark.parametrize(
    ("method", "how", "message"),
    [
        (wv.SVD(), {}, "svd is solved on the processor"),
        (wv.SkipGram(loss="hierarchical"), {}, "negative sampling only"),
        (wv.CBOW(loss="softmax"), {}, "negative sampling only"),
        (wv.GloVe(dim=2_000), {}, "up to 1,024"),
        (None, {"deterministic": True}, "same bytes"),
        (None, {"cluster": "127.0.0.1:1"}, "--cluster"),
        (None, {"device": "gpu"}, "device must be"),
    ],
)
def test_what_the_gpu_cannot_do_is_refused_before_reading(method, how, message):
    with pytest.raises(wv.SettingsError, match=message):
        wv.train("no such file", method, **{"device": "cuda"} | how)


@pytest.mark.parametrize(
    ("name", "spare", "message"),
    [("cbow", 0, "201 words of dimension 20"), ("fasttext", 130_000, "n-grams"), ("glove", 130_000, "their cells")],
)
def test_a_model_too_big_for_the_card(corpus, name, spare, message, monkeypatch):
    monkeypatch.setattr(cards, "find_device", lambda _: gpu_twin.card(cards._WORKING_BYTES + spare))
    seen = []
    with pytest.raises(wv.TrainingError, match=f"{message}.* on the GPU, which has"):
        wv.train(corpus, METHODS[name], device="cuda", progress=seen.append)
    assert "training" not in {one.stage for one in seen}


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(wv.WordvaneError, match=r"needs Triton.*pip install.*\[gpu\]"):
        wv.train("no such file", device="cuda")


def test_the_command_never_falls_back(tmp_path):
    pytest.importorskip("triton")
    (tmp_path / "text.txt").write_text("\n".join(topic_lines(40)))
    has_gpu = torch.cuda.is_available()
    err = run("train", tmp_path / "text.txt", "-o", tmp_path / "model.wv", "--device", "cuda", fails=not has_gpu)[1]
    assert ("on a GPU" if has_gpu else "There is no GPU") in err
    assert has_gpu or len(err.splitlines()) == 1
    assert (tmp_path / "model.wv").exists() == has_gpu


@pytest.mark.parametrize(
    ("lacking", "message"), [("compiler", "C compiler.*no gcc or clang"), ("header", r"headers.*no .*Python\.h")]
)
def test_what_triton_needs_to_build_its_extension_is_checked_first(lacking, message, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CC", "" if lacking == "compiler" else sys.executable)
    monkeypatch.setattr(cards.sysconfig, "get_path", lambda *_: str(tmp_path))
    with pytest.raises(wv.TrainingError, match=f"{message}.*apt install"):
        wv.train("no such corpus", device="cuda:0")
