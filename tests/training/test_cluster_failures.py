"""Runs on a cluster that loses workers or its network. Each rank has one thread, so a seed fixes the result."""

import os
import shutil
import signal
import time
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from dask_cluster import Cluster
from planted import topic_lines

import wordvane as wv

distributed = pytest.importorskip("distributed")
from serial_cluster import shard_corpus

from wordvane.training.engines.dask import engine, files, shards, waiting, worker_group, workers
from wordvane.training.engines.dask.client import connect
from wordvane.training.engines.dask.workers import Worker, assign_ranks
from wordvane.training.glove.dask.engine import GloVeDaskEngine
from wordvane.training.word2vec.dask import schedule
from wordvane.training.word2vec.dask.engine import Word2VecDaskEngine

pytestmark = pytest.mark.slow

FASTTEXT = wv.FastText(dim=20, epochs=4)
GLOVE = wv.GloVe(dim=20, epochs=6)


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(schedule, "_FULL_ROUNDS", 10)
    monkeypatch.setattr(files, "_MIN_PART_BYTES", 100_000)
    monkeypatch.setattr(worker_group, "_REFRESH_SECONDS", 0.1)


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    for seed in range(3):
        (folder / f"{seed}.txt").write_text("\n".join(topic_lines(200, 30_000, seed)))
    return folder


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask"), 0) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """With two workers, whatever the last test left."""
    if [worker.poll() for worker in shared_cluster.workers] != [None, None]:
        shared_cluster.replace_workers(2)
    return shared_cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster.address, set_as_default=False) as client:
        cluster.wait_for_workers(client)
        yield client


class OncePerStage:
    """A progress callback that acts once in each of some stages, after some of that stage's work is done."""

    def __init__(self, stages, action):
        self.stages_left = set(stages)
        self._action = action

    def __call__(self, progress):
        if progress.stage in self.stages_left and progress.tokens:
            self.stages_left.remove(progress.stage)
            self._action()


def run_task(group, rank, function, *arguments):
    return group.gather([group.submit(rank, function, *arguments)])[0]


@contextmanager
def open_group(client):
    with closing(worker_group.WorkerGroup(client)) as group:
        group.open()
        yield group


@pytest.fixture
def group(client):
    """A group of two ranks."""
    with open_group(client) as group:
        yield group


@pytest.mark.parametrize(("method", "stages"), [(FASTTEXT, ["reading", "training"]), (GLOVE, ["counting", "training"])])
def test_replacing_all_workers_changes_no_vector(cluster, client, text, method, stages):
    undisturbed = wv.train(text, method, cluster=client)
    replace = OncePerStage(stages, cluster.replace_workers)
    model = wv.train(text, method, cluster=client, progress=replace)
    assert not replace.stages_left
    np.testing.assert_array_equal(model.vectors, undisturbed.vectors)
    assert model.training.losses == undisturbed.training.losses


def test_results_that_differ_each_time_are_all_made_again_and_reusable_ones_are_not(cluster, group):
    """As the tables of threads that race differ: a mixture of old and new ones would not match."""
    drawn = group.submit(0, os.urandom, 8)
    copies = [group.submit(rank, bytes, drawn) for rank in (0, 1)]
    reusable = [group.mark_reusable(group.submit(rank, os.urandom, 8)) for rank in (0, 1)]
    pid = run_task(group, 0, os.getpid)
    before = group.gather(copies + reusable)
    del drawn
    victim = next(worker for worker in cluster.workers if worker.pid == pid)
    victim.kill()
    victim.wait()
    assert run_task(group, 0, os.getpid) != pid
    after = group.gather(copies + reusable)
    assert after[0] == after[1] != before[1]
    assert after[2] != before[2]
    assert after[3] == before[3]


def test_ranks_spread_out_again_when_a_worker_joins_late():
    first, second, late = (Worker(name, name, 1) for name in "abc")
    at_first = assign_ranks(4, {}, [first, second])
    alone = assign_ranks(4, at_first, [second])
    assert alone == {second: [1, 3, 0, 2]}
    assert assign_ranks(4, alone, [second, late]) == {second: [1, 3], late: [2, 0]}
    assert assign_ranks(4, at_first, [late, first, second]) == {first: [0], second: [1, 3], late: [2]}
    assert assign_ranks(4, at_first, []) == {}


def test_a_broken_connection_to_a_living_scheduler_changes_no_vector(cluster, client, text):
    undisturbed = wv.train(text, FASTTEXT, cluster=client)

    def drop():
        client.loop.add_callback(client.scheduler_comm.comm.abort)

    for action in (drop, client.close):  # Dask connects again by itself, or gives up and closes the client
        disturb = OncePerStage(["training"], action)
        model = wv.train(text, FASTTEXT, cluster=client, progress=disturb)
        assert not disturb.stages_left
        np.testing.assert_array_equal(model.vectors, undisturbed.vectors)


@pytest.mark.parametrize("stage", ["reading", "counting", "training"])
@pytest.mark.parametrize("error", [BrokenPipeError("the log's"), TimeoutError("the log's")])
def test_an_error_of_the_callback_stays_what_it_is(client, text, stage, error):
    def fail():
        raise error

    with pytest.raises(OSError, match="the log's") as caught, connect(client):  # as the command connects
        wv.train(text, GLOVE, cluster=client, progress=OncePerStage([stage], fail))
    assert caught.value is error


def test_an_error_of_a_task_stays_what_it_is(group, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        run_task(group, 1, os.stat, tmp_path / "absent")


def test_a_paused_worker_is_an_error_after_the_wait(client, group, monkeypatch):
    def set_status(name, dask_worker):
        dask_worker.status = distributed.Status[name]

    monkeypatch.setattr(waiting, "_MAX_WAIT_SECONDS", 0.3)
    client.run(set_status, "paused", workers=[group.address(1)])
    try:
        with pytest.raises(wv.ClusterError, match=f"{group.address(1)} is paused.*higher memory limit"):
            run_task(group, 1, os.getpid)
    finally:
        client.run(set_status, "running")


def test_workers_that_cannot_reach_each_other_are_an_error_after_the_wait(tmp_path, monkeypatch):
    def stop_listening(dask_worker):
        for listener in dask_worker.listeners:
            listener.stop()

    monkeypatch.setattr(waiting, "_MAX_WAIT_SECONDS", 0.3)
    monkeypatch.setattr(workers, "_PEER_CHECK_SECONDS", 0.3)
    monkeypatch.setattr(workers, "_PEER_TIMEOUT", 1)
    with Cluster(tmp_path, 2) as cluster, connect(cluster.address, 2) as client, open_group(client) as group:
        client.run(stop_listening, workers=[group.address(0)])
        problem = f"{group.address(1)} cannot reach the worker {group.address(0)}"
        with pytest.raises(wv.ClusterError, match=problem):
            run_task(group, 1, len, group.submit(0, bytes, 8))


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs a signal that freezes a process")
def test_a_frozen_worker_is_named_after_the_wait(cluster, group, monkeypatch):
    monkeypatch.setattr(waiting, "_MAX_WAIT_SECONDS", 0.3)
    monkeypatch.setattr(workers, "_PEER_CHECK_SECONDS", 0.3)
    monkeypatch.setattr(workers, "_PEER_TIMEOUT", 0.5)
    monkeypatch.setattr(workers, "_WORKER_TIMEOUT", 3)
    os.kill(run_task(group, 1, os.getpid), signal.SIGSTOP)
    try:
        with pytest.raises(wv.ClusterError, match=f"The worker {group.address(1)} does not answer"):
            run_task(group, 1, os.getpid)
    finally:
        cluster.replace_workers(0)


@pytest.mark.parametrize("method", [FASTTEXT, GLOVE])
def test_workers_can_spill_everything_and_hold_nothing_afterwards(text, tmp_path, method):
    def spill_everything(dask_worker):
        while dask_worker.data.memory:
            assert dask_worker.data.evict() >= 0
        return len(dask_worker.data.disk)

    def count_local_objects():
        from wordvane.training.engines.dask import worker_local

        return len(worker_local._objects_by_name)

    with Cluster(tmp_path, 2, limit="4GB") as cluster, connect(cluster.address, 2) as client:
        undisturbed = wv.train(text, method, cluster=client)
        spilled = []
        model = wv.train(
            text, method, cluster=client, progress=lambda _: spilled.extend(client.run(spill_everything).values())
        )
        deadline = time.monotonic() + 30
        while any(client.run(count_local_objects).values()):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert max(spilled) > 0
    np.testing.assert_array_equal(model.vectors, undisturbed.vectors)


@pytest.mark.parametrize(("method", "engine_class"), [(FASTTEXT, Word2VecDaskEngine), (GLOVE, GloVeDaskEngine)])
def test_an_interrupt_ends_the_wait_for_the_tables(cluster, client, text, monkeypatch, method, engine_class):
    fetch = engine_class.fetch_tables
    errors = []

    def fetch_without_workers(*arguments):
        cluster.replace_workers(0)
        try:
            fetch(*arguments)
        except BaseException as error:
            errors.append(error)
            raise

    def interrupt(_):
        if not cluster.workers:
            raise KeyboardInterrupt

    monkeypatch.setattr(engine_class, "fetch_tables", fetch_without_workers)
    monkeypatch.setattr(waiting, "_MAX_WAIT_SECONDS", 8)
    with pytest.raises(KeyboardInterrupt):
        wv.train(text, method, cluster=client, progress=interrupt)
    assert list(map(type, errors)) == [CancelledError]  # not the ClusterError at the end of the wait


@pytest.mark.parametrize("stage", ["reading", "training"])
def test_the_ranges_of_a_file_are_read_and_respelt_again(cluster, client, tmp_path, stage):
    paragraphs = [f"{line} an exam-\nple" for line in topic_lines(200, 60_000)]
    (tmp_path / "book.txt").write_text("\n\n".join([*paragraphs, "An example."]))
    train = partial(wv.train, tmp_path / "book.txt", FASTTEXT, unit="paragraph", cluster=client)
    undisturbed = train()
    replace = OncePerStage([stage], cluster.replace_workers)
    model = train(progress=replace)
    assert not replace.stages_left
    assert model.count("example") == len(paragraphs) + 1
    np.testing.assert_array_equal(model.vectors, undisturbed.vectors)


def test_a_file_that_is_gone_before_it_is_read_again(cluster, client, text, tmp_path):
    folder = shutil.copytree(text, tmp_path / "text")

    def remove():
        (folder / "1.txt").unlink()
        cluster.replace_workers()

    with pytest.raises(wv.ClusterError, match=r"The worker tcp.* cannot open .*1\.txt"):
        wv.train(folder, FASTTEXT, cluster=client, progress=OncePerStage(["training"], remove))


def test_a_file_that_changes_before_it_is_read_again(cluster, client, text, tmp_path):
    folder = shutil.copytree(text, tmp_path / "text")

    def change():
        (folder / "1.txt").write_text("other words")
        cluster.replace_workers()

    with pytest.raises(wv.InputError, match="has changed since the run began"):
        wv.train(folder, FASTTEXT, cluster=client, progress=OncePerStage(["training"], change))


def test_a_task_that_kills_every_worker_is_an_error(cluster, group, monkeypatch):
    monkeypatch.setattr(workers, "_MAX_LOST_WORKERS", 2)
    with pytest.raises(wv.ClusterError, match=r"died one after another.*memory limit.*`dim`.*`min_count`"):
        run_task(group, 0, os._exit, 1)
    cluster.replace_workers(0)


def test_workers_that_never_come_back_are_an_error_after_the_wait(cluster, client, text, monkeypatch):
    monkeypatch.setattr(waiting, "_MAX_WAIT_SECONDS", 0.5)
    monkeypatch.setattr(waiting, "_WARNING_SECONDS", 0)
    with (
        pytest.warns(UserWarning, match=r"No worker is left\. The run waits up to 0\.5 s"),
        pytest.raises(wv.ClusterError, match=r"No worker is left, after a wait of 0\.5 s.*dask worker tcp"),
    ):
        wv.train(
            text, FASTTEXT, cluster=client, progress=OncePerStage(["training"], lambda: cluster.replace_workers(0))
        )


def test_a_replacement_with_other_code_is_refused(cluster, client, text, tmp_path):
    copy = shutil.copytree(Path(wv.__file__).parent, tmp_path / "old" / "wordvane", ignore=lambda *_: ["__pycache__"])
    (copy / "version.py").write_text((copy / "version.py").read_text().replace(wv.__version__, "0.0.1"))
    replace = OncePerStage(
        ["training"], lambda: cluster.replace_workers(1, env=os.environ | {"PYTHONPATH": str(copy.parent)})
    )
    with pytest.raises(wv.ClusterError, match=r"has wordvane 0\.0\.1"):
        wv.train(text, FASTTEXT, cluster=client, progress=replace)


@pytest.fixture
def resuming(tmp_path, monkeypatch):
    """The options of a run that saves a checkpoint after every round."""
    monkeypatch.setattr(engine, "_MIN_CHAIN_SECONDS", 0)
    monkeypatch.setattr(engine, "_MAX_COPYING_SHARE", float("inf"))
    return {"checkpoint": tmp_path / "run", "checkpoint_every": 0, "resume": True}


@pytest.mark.parametrize("method", [FASTTEXT, GLOVE])
def test_a_checkpoint_of_other_shards_is_refused(text, method, resuming, monkeypatch):
    corpus = wv.Corpus.read(text)
    whole = wv.train(shard_corpus(corpus, 2), method, **resuming)
    np.testing.assert_array_equal(wv.train(shard_corpus(corpus, 2), method, **resuming).vectors, whole.vectors)

    assign_blocks = shards.assign_blocks

    def assign_backwards(ids, ranks):  # so that the shards keep their sizes
        return [blocks[::-1] for blocks in assign_blocks(ids, ranks)]

    monkeypatch.setattr(shards, "assign_blocks", assign_backwards)
    with pytest.raises(wv.SettingsError, match="another run: the way the text is dealt to workers is"):
        wv.train(shard_corpus(corpus, 2), method, **resuming)
