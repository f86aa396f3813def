"""Whole runs: on the GPU if there is one, and otherwise on the simulated one."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from command import run
from planted import purity, topic_lines

import wordvane as wv

torch = pytest.importorskip("torch")

import simulated_gpu

from wordvane.training.core import loop
from wordvane.training.engines.cuda import device as cuda_device
from wordvane.training.engines.cuda import engine
from wordvane.training.word2vec import rebalance

pytestmark = pytest.mark.slow  # importing PyTorch alone takes seconds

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
def on_simulated_gpu(monkeypatch):
    monkeypatch.setattr(cuda_device, "find_device", lambda _: simulated_gpu.make_device())


@pytest.fixture
def on_any_gpu(request):
    if not torch.cuda.is_available():
        request.getfixturevalue("on_simulated_gpu")


@pytest.fixture(scope="module")
def corpus():
    return wv.Corpus.read([*topic_lines(200, 80_000), "alone", "alone"])


@pytest.mark.parametrize("name", METHODS)
def test_it_learns_what_the_processor_does(corpus, name, on_any_gpu, tmp_path):
    reports = []
    plain = wv.train(corpus, METHODS[name], threads=1)
    wv.train(corpus, METHODS[name], device="cuda", progress=reports.append).save(tmp_path / "model.wv")
    model = wv.load(tmp_path / "model.wv")
    assert purity(model.shrink(words=200)) > 0.95
    assert (model.words, model.training.settings) == (plain.words, plain.training.settings)
    assert (model.training.device, model.training.matrix) == ("cuda", plain.training.matrix)
    assert model.training.examples == pytest.approx(plain.training.examples, rel=0.01)
    assert model.training.losses[-1] == pytest.approx(plain.training.losses[-1], rel=0.15, abs=0.001)
    assert model["alone"].any() == plain["alone"].any()
    assert reports[-1].tokens == reports[-1].total


@pytest.mark.parametrize("name", ["skipgram", "cbow", "fasttext", "glove"])
def test_large_batches_do_not_make_a_tiny_vocabulary_diverge(name, on_any_gpu, monkeypatch):
    monkeypatch.setattr(engine, "_MIN_STEPS", 150)
    model = wv.train(topic_lines(52, 100_000), METHODS[name], device="cuda")
    plain = wv.train(topic_lines(52, 100_000), METHODS[name], threads=1)
    assert purity(model) > 0.95
    assert model.training.losses[-1] == pytest.approx(plain.training.losses[-1], rel=0.03, abs=0.001)


@pytest.mark.parametrize("name", ["skipgram", "cbow", "fasttext", "glove"])
def test_a_whole_run_of_the_kernels_matches_the_simulated_one(device, name, monkeypatch):
    monkeypatch.setattr(engine, "_MIN_STEPS", 6)
    if device.is_cuda:
        pytest.skip("a GPU draws other random numbers than the processor")

    def train_on(chosen_device):
        monkeypatch.setattr(cuda_device, "find_device", lambda _: chosen_device)
        return wv.train(topic_lines(24, 300), replace(METHODS[name], epochs=2), device="cuda")

    interpreted = train_on(device)
    simulated = train_on(simulated_gpu.make_device())
    assert np.allclose(interpreted.vectors, simulated.vectors, atol=1e-4)
    assert interpreted.training.losses == pytest.approx(simulated.training.losses, rel=1e-4)


def test_rebalancing_changes_the_means_and_no_score(corpus, on_simulated_gpu, monkeypatch):
    real_rebalance = rebalance.rebalance
    checks = []

    def tilt_and_rebalance(inputs, outputs, *others):
        if not checks:
            inputs[:, 0] = -0.1
            outputs[:, 0] = 10
            scores = inputs @ outputs.T
            real_rebalance(inputs, outputs, *others)
            checks.append((torch.allclose(inputs @ outputs.T, scores, atol=1e-4), float(outputs[:, 0].mean())))

    monkeypatch.setattr(rebalance, "rebalance", tilt_and_rebalance)
    wv.train(corpus, wv.SkipGram(dim=20, epochs=2), device="cuda")
    assert checks == [(True, pytest.approx(8, abs=0.1))]


@pytest.mark.parametrize("name", ["fasttext", "glove"])
def test_a_resumed_run_ends_where_a_whole_one_does(corpus, name, on_any_gpu, tmp_path, monkeypatch):
    def stop(progress):
        if progress.stage == "training" and progress.tokens > progress.total / 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_REPORT_SECONDS", 0.001)
    options = {"checkpoint": tmp_path / "run", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        wv.train(corpus, METHODS[name], device="cuda", checkpoint_every=0, progress=stop, **options)
    with pytest.raises(wv.SettingsError, match="device is cpu now, and was cuda"):
        wv.train(corpus, METHODS[name], **options)
    resumed = wv.train(corpus, METHODS[name], device="cuda", **options)
    whole = wv.train(corpus, METHODS[name], device="cuda")
    assert np.allclose(resumed.vectors, whole.vectors, atol=0.05 if torch.cuda.is_available() else 0)
    assert resumed.training.examples == whole.training.examples


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (wv.SVD(), {}, "svd trains on the processor only"),
        (wv.SkipGram(loss="hierarchical"), {}, "negative sampling only"),
        (wv.CBOW(loss="softmax"), {}, "negative sampling only"),
        (wv.GloVe(dim=2_000), {}, "up to 1,024"),
        (None, {"deterministic": True}, "same bytes"),
        (None, {"cluster": "127.0.0.1:1"}, "`cluster`"),
        (None, {"device": "gpu"}, "device must be"),
    ],
)
def test_what_the_gpu_cannot_do_is_refused_before_reading(method, options, message):
    with pytest.raises(wv.SettingsError, match=message):
        wv.train("no such file", method, **{"device": "cuda"} | options)


@pytest.mark.parametrize(
    ("name", "spare", "message"),
    [("cbow", 0, "201 words of dimension 20"), ("fasttext", 130_000, "n-grams"), ("glove", 130_000, "their cells")],
)
def test_a_model_too_big_for_the_device(corpus, name, spare, message, monkeypatch):
    monkeypatch.setattr(
        cuda_device, "find_device", lambda _: simulated_gpu.make_device(cuda_device._WORKING_BYTES + spare)
    )
    reports = []
    with pytest.raises(wv.TrainingError, match=rf"{message}.* \(the GPU has .*Lower `.*, or use `device='cpu'`"):
        wv.train(corpus, METHODS[name], device="cuda", progress=reports.append)
    assert "training" not in {report.stage for report in reports}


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
    assert has_gpu or "--device cpu" in err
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
    monkeypatch.setattr(cuda_device.sysconfig, "get_path", lambda *_: str(tmp_path))
    with pytest.raises(wv.TrainingError, match=f"{message}.*apt install.*`device='cpu'`"):
        wv.train("no such corpus", device="cuda:0")
