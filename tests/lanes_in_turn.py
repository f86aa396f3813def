"""A cluster's tasks, run one after another in this process: what more workers than a machine can hold would learn."""

import operator

import numpy as np

from wordvane.kernels.pieces import DOCUMENT_END, UNIT_END
from wordvane.training.cluster import reading


class Team:
    """A future is its own result. Tasks are pure, so one that every lane gets alike is run once."""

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

    def results(self, futures, meanwhile=None):
        return list(futures)


def dealt(corpus, lanes):
    numbers = np.array([*range(len(corpus.words)), DOCUMENT_END, UNIT_END], np.int32)
    shards = reading._deal((corpus, corpus.ids), numbers, lanes)
    outline = corpus.words, corpus.counts, corpus.ids[:0].copy(), corpus.tokenizer, corpus.summary
    return reading.SpreadCorpus(*outline, team=Team(lanes), shards=shards, size=len(corpus.ids))
