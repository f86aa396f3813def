"""A cluster's tasks, run one after another in this process: what more workers than a machine can hold would learn."""

import operator

import numpy as np

from wordvane.kernels.pretokens import DOCUMENT_END, UNIT_END
from wordvane.training.engines.dask import files, reading, shards
from wordvane.training.engines.dask.sharded_corpus import ShardedCorpus


class SerialWorkerGroup:
    """Stands in for a `WorkerGroup`. It runs a task when that is submitted, so a task is its own result."""

    restarts = 0

    def __init__(self, ranks):
        self.ranks = range(ranks)
        self._last_call = ()
        self._last_result = None

    def __len__(self):
        return len(self.ranks)

    def threads(self, rank):
        return 1

    def submit(self, rank, function, *arguments):
        """Call the function. A call that all ranks make alike is made once, so that their replicas are one object."""
        call = (function, *arguments)
        is_repeat = len(call) == len(self._last_call) and all(map(operator.is_, call, self._last_call))
        if not is_repeat:
            self._last_result = function(*arguments)
            self._last_call = call
        return self._last_result

    def mark_reusable(self, task):
        return task

    def gather(self, tasks, on_wait=None):
        return list(tasks)


def shard_corpus(corpus, workers):
    """Return the corpus as a cluster of so many workers would hold it. `wv.train` then trains as that cluster would."""
    group = SerialWorkerGroup(workers)
    part = shards.CorpusPart(
        reader=0,
        ids=shards.PartIds(corpus.ids, corpus.summary.fingerprint),
        fingerprint=corpus.summary.fingerprint,
        blocks=shards.assign_blocks(corpus.ids, workers),
        global_ids=np.array([*range(len(corpus.words)), DOCUMENT_END, UNIT_END], np.int32),
    )
    return ShardedCorpus.from_shards(corpus, group, shards.make_shards(group, [part]), lambda _: None)


def read_in_turn(source, workers, **options):
    """Return the corpus that a cluster of so many workers would read. The options are those of `Corpus.read`."""
    group = SerialWorkerGroup(workers)
    corpus, tasks = reading.read_into_shards(group, files.list_files(source), options, lambda _: None)
    return ShardedCorpus.from_shards(corpus, group, tasks, lambda _: None)
