"""A cluster's tasks, run one after another in this process: what more workers than a machine can hold would learn."""

import operator

import numpy as np

from wordvane.kernels.pieces import DOCUMENT_END, UNIT_END
from wordvane.training.engines.dask import reading, shards


class WorkerGroup:
    """A task is its own result. One that every lane gets alike is run once."""

    restarts = 0

    def __init__(self, lanes):
        self._lanes, self._task, self._result = lanes, (), None

    def __len__(self):
        return self._lanes

    def threads(self, lane):
        return 1

    def submit(self, lane, function, *arguments):
        task = function, *arguments
        if len(task) != len(self._task) or not all(map(operator.is_, task, self._task)):
            self._task, self._result = task, function(*arguments)
        return self._result

    def keep(self, task):
        return task

    def results(self, tasks, meanwhile=None):
        return list(tasks)


def dealt(corpus, lanes):
    """The corpus as a cluster of so many workers would hold it."""
    team = WorkerGroup(lanes)
    numbers = np.array([*range(len(corpus.words)), DOCUMENT_END, UNIT_END], np.int32)
    piece = shards.Piece(0, corpus, corpus.summary.fingerprint, shards.hands_of(corpus.ids, lanes), numbers)
    return reading.with_shards(corpus, team, shards.deal(team, [piece]), lambda _: None)
