import math
import signal
from dataclasses import replace

import numpy as np
import pytest
from planted import ambiguous_lines, purity

import wordvane as wv
from wordvane.contextual.batches import Batches
from wordvane.contextual.pieces import MASK, UNKNOWN, Pieces

torch = pytest.importorskip("torch")
pytest.importorskip("tokenizers")

SHORT = wv.contextual.Settings(dim=16, layers=1, window=16, batch=16, epochs=0.1)


@pytest.mark.slow
def test_it_learns_the_topics(transformer):
    # Without a context a word is one of 120, and with its topic one of 30.
    assert math.log(30) - 0.4 < transformer.metadata["held_out_loss"] < math.log(120) - 0.6
    assert len(transformer.metadata["history"]) == 10
    words = [f"t{topic}w{n}" for topic in range(4) for n in range(30)]
    assert purity(wv.Embeddings(words, transformer.embeddings[words])) > 0.9


@pytest.mark.slow
def test_held_out_text_is_never_trained_on_and_all_other_is():
    corpus = wv.Corpus.read([list(range(3_000))])
    batches = Batches(corpus, Pieces.learn(corpus.words, corpus.counts, 5_000, whole=True), 8, seed=3)

    def shown(batch):
        batch.ids.flat[batch.masked] = batch.targets
        return set(batch.ids.ravel().tolist())

    held_out = set().union(*map(shown, batches.held_out_batches(4)))
    trained = set().union(*(shown(batches.training_batch(step, batches.windows_per_epoch, 0.3)) for step in range(60)))
    assert len(held_out) == 4 * 32
    assert not held_out & trained
    assert len(held_out | trained) == 3_000 // 32 * 32


def test_positions_to_guess_are_mostly_masked_and_never_touch(ambiguous_corpus):
    pieces = Pieces.learn(ambiguous_corpus.words, ambiguous_corpus.counts, 500, whole=False)
    ids, masked, _ = Batches(ambiguous_corpus, pieces, 16, seed=1).training_batch(0, 100, 0.4)
    assert (len(masked), np.diff(masked).min()) == (640, 2)
    assert np.mean(ids.flat[masked] == MASK) == pytest.approx(0.9, abs=0.04)


def test_common_words_are_whole_and_others_are_split():
    pieces = Pieces.learn(["bank", "ring", "银行", "行"], np.array([9, 9, 9, 9]), 100, whole=False)
    spelt = {word: [pieces.spelling(piece) for piece, _ in pieces.split(word)] for word in ("bank", "bankn", "行银行")}
    assert spelt == {"bank": ["bank"], "bankn": ["bank", "##n"], "行银行": ["行", "银行"]}
    assert pieces.split("bank?")[1] == (UNKNOWN, 5)


def ctrl_c_after(steps):
    """Return a function for `progress` that interrupts a run of SHORT after so many steps."""

    def interrupt(progress):
        if progress.stage == "training" and progress.tokens == steps * SHORT.batch * SHORT.window:
            signal.raise_signal(signal.SIGINT)

    return interrupt


@pytest.mark.slow
def test_a_resumed_run_ends_as_an_unbroken_one(ambiguous_corpus, tmp_path):
    def train(**options):
        return wv.contextual.train(ambiguous_corpus, SHORT, device="cpu", threads=1, **options)

    train().save(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=tmp_path / "state", progress=ctrl_c_after(13))
    with pytest.raises(wv.OutputError, match="Go on from it with `resume=True`"):
        train(checkpoint=tmp_path / "state")
    seen = []
    train(checkpoint=tmp_path / "state", resume=True, progress=seen.append).save(tmp_path / "resumed")
    assert seen[0].tokens == 14 * 16 * 16
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


@pytest.mark.slow
def test_ctrl_c_waits_for_the_end_of_a_step(ambiguous_corpus, tmp_path, monkeypatch):
    from wordvane._io import storage
    from wordvane.contextual.optimizer import Optimizer

    step = Optimizer.step

    def interrupted_step(*arguments):
        signal.raise_signal(signal.SIGINT)
        step(*arguments)

    monkeypatch.setattr(Optimizer, "step", interrupted_step)
    with pytest.raises(KeyboardInterrupt):
        wv.contextual.train(ambiguous_corpus, SHORT, checkpoint=tmp_path / "state", threads=1)
    assert storage.load(tmp_path / "state", storage.kinds.CHECKPOINT).metadata["state"]["steps"] == 1


@pytest.mark.slow
def test_a_checkpoint_of_another_run_is_refused_but_a_budget_may_grow(ambiguous_corpus, tmp_path):
    options = {"checkpoint": tmp_path / "state", "resume": True, "threads": 1}
    wv.contextual.train(ambiguous_corpus, SHORT, **options)  # with no checkpoint yet, it starts afresh
    with pytest.raises(wv.SettingsError, match="another run: dim is 32 now, and was 16"):
        wv.contextual.train(ambiguous_corpus, replace(SHORT, dim=32), **options)
    with pytest.raises(wv.SettingsError, match="another run: the corpus is"):
        wv.contextual.train(ambiguous_lines(seed=1), SHORT, **options)
    with pytest.raises(wv.SettingsError, match="method is skipgram now, and was transformer"):
        wv.train(ambiguous_corpus, **options)
    longer = wv.contextual.train(ambiguous_corpus, replace(SHORT, epochs=0.2), **options)
    assert longer.metadata["epochs"] == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(("every", "is_saved"), [(0, True), (1e6, False)])
@pytest.mark.slow
def test_checkpoints_are_written_as_often_as_asked_and_at_the_end(every, is_saved, ambiguous_corpus, tmp_path):
    path = tmp_path / "state"
    existed = set()
    wv.contextual.train(
        ambiguous_corpus,
        SHORT,
        checkpoint=path,
        checkpoint_every=every,
        threads=1,
        progress=lambda _: existed.add(path.exists()),
    )
    assert existed == {is_saved}
    assert path.exists()


@pytest.mark.parametrize("options", [{"resume": True}, {"checkpoint_every": 5}], ids=str)
def test_resuming_needs_a_checkpoint(options):
    with pytest.raises(wv.SettingsError, match="`resume` and `checkpoint_every` need a checkpoint"):
        wv.contextual.train(["a b"], **options)


@pytest.mark.slow
def test_the_time_budget_ends_a_run(ambiguous_corpus, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("wordvane.contextual.training.perf_counter", lambda: next(ticks))
    model = wv.contextual.train(ambiguous_corpus, replace(SHORT, minutes=1, epochs=1_000), threads=1)
    assert 20 <= model.metadata["history"][-1]["steps"] <= 60


@pytest.mark.slow
def test_divergence_names_a_lower_learning_rate(ambiguous_corpus, monkeypatch):
    monkeypatch.setattr("wordvane.contextual.run._DIVERGED", 0)
    with pytest.raises(wv.TrainingError, match=r"try `lr=0\.004`"):
        wv.contextual.train(ambiguous_corpus, SHORT, threads=1)


@pytest.mark.slow
def test_pytorchs_own_state_is_left_alone(ambiguous_corpus):
    state = torch.get_rng_state()
    threads = torch.get_num_threads()
    with torch.no_grad():
        wv.contextual.train(ambiguous_corpus, SHORT, threads=threads + 1)
    assert (torch.get_rng_state().equal(state), torch.get_num_threads()) == (True, threads)


def test_what_cannot_work_is_refused(ambiguous_corpus):
    with pytest.raises(wv.InputError, match="needs at least"):
        wv.contextual.train(["too short"])
    with pytest.raises(wv.SettingsError, match="multiple of `heads`"):
        wv.contextual.Settings(dim=30, heads=4)
    with pytest.raises(wv.SettingsError, match=r"no GPU 'cuda:99'.*`device='cpu'`"):
        wv.contextual.train(ambiguous_corpus, device="cuda:99")
    with pytest.raises(wv.SettingsError, match="Phrases do not apply"):
        wv.contextual.train(["a b"], phrases=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.slow
def test_a_gpu_is_used_and_agrees_with_the_cpu(ambiguous_corpus, tmp_path):
    model = wv.contextual.train(ambiguous_corpus, SHORT)
    assert model.device == "cuda"
    model.save(tmp_path / "model")
    on_cpu = wv.contextual.load(tmp_path / "model", device="cpu").vector_in_context("bank", "t0w1 bank")
    assert model.vector_in_context("bank", "t0w1 bank") == pytest.approx(on_cpu, abs=1e-3)
