"""Lock-free threads without the race, so that a test of what they learn gives the same result every time.

The workers take a chunk each, in turn. Their private copies of the hot rows are merged only once all have trained,
so they know as little of each other's work as threads that run at the same time do.
"""

from functools import partial


def take_turns(monkeypatch):
    from wordvane.kernels import word2vec as kernels
    from wordvane.training.engines import hogwild

    merge_hot_rows = kernels.merge_hot_rows
    waiting_merges = []

    def merge_later(table, hot_rows, first_copy, share):
        merge = partial(merge_hot_rows, table, hot_rows, first_copy, share)
        if share:
            waiting_merges.append(merge)
        else:
            merge()

    def run_in_turn(chunks, workers, after_chunk):
        while trained := [(chunk, worker(chunk)) for worker, chunk in zip(workers, chunks, strict=False)]:
            while waiting_merges:
                waiting_merges.pop(0)()
            for chunk, stats in trained:
                after_chunk(chunk, stats)

    monkeypatch.setattr(kernels, "merge_hot_rows", merge_later)
    monkeypatch.setattr(hogwild, "run_hogwild", run_in_turn)
