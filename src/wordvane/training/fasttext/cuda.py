"""fastText on a GPU: word2vec's engine, which also syncs words with their subwords after each round."""

import numpy as np

from wordvane.kernels.gpu.shapes import SubwordRows, Tensor
from wordvane.training.core.job import Job
from wordvane.training.core.loop import Engine
from wordvane.training.fasttext.tables import SubwordTables
from wordvane.training.word2vec.cuda import Sizes, Word2VecCudaEngine, choose_sizes, require_device_memory
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables


def prepare(plan: Word2VecPlan, job: Job) -> tuple[WordTables, Engine]:
    """Set up the tables, and the engine that trains them."""
    sizes = choose_sizes(plan)
    word_bytes = require_device_memory(plan, sizes, job)
    tables = SubwordTables(plan, job, spare_rows=0, syncs_per_epoch=sizes.rounds_per_epoch)
    job.device.require_memory(
        word_bytes + tables.rows.nbytes + tables.synced.nbytes,
        f"{plan.words:,} words of dimension {plan.settings.dim:,}, with their n-grams,",
        "Lower `dim` or `buckets`, raise `min_count`",
    )
    with job.device.as_current():
        return tables, FastTextCudaEngine(plan, sizes, tables, job)


class FastTextCudaEngine(Word2VecCudaEngine):
    """Trains the words' composed vectors as word2vec does, and passes their changes on to their subwords."""

    def __init__(self, plan: Word2VecPlan, sizes: Sizes, tables: SubwordTables, job: Job) -> None:
        super().__init__(plan, sizes, tables, job)
        self._tables = tables
        composition = tables.composition()
        self._subwords = SubwordRows(
            table=self.mirror(tables.rows),
            starts=self.upload(composition.starts),
            shared=self.upload(composition.shared),
            copies=self.upload(composition.copies),
            gains=self.upload(composition.gains),
            synced=self.mirror(tables.synced),
        )

    def end_round(self, done_before: int, done_after: int) -> None:
        """Sync the words whose turn has come, and then do what word2vec does."""
        words = np.unique(self._tables.words_to_sync(done_before, done_after))
        if len(words):
            self.device.kernels.sync_subwords(self._subwords, self.inputs.table, self.upload_async(words))
        super().end_round(done_before, done_after)

    def input_parts(self) -> tuple[Tensor, ...]:
        """The rows that compose the inputs, and the inputs as they were last synced."""
        return self._subwords.table, self._subwords.synced
