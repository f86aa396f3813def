"""fastText on a cluster: word2vec's local SGD, with replicas that pass each round's changes on to their n-gram rows."""

from wordvane._util.parallel import ThreadPool
from wordvane.embeddings.search import Floats
from wordvane.kernels.merging import Damping
from wordvane.training.core.job import Job
from wordvane.training.core.loop import Engine
from wordvane.training.fasttext.dask.ngram_rows import absorb_round, self_gains_of
from wordvane.training.fasttext.tables import SubwordTables
from wordvane.training.word2vec.dask import engine
from wordvane.training.word2vec.dask.local_sgd import Replica
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables


def prepare(plan: Word2VecPlan, job: Job) -> tuple[WordTables, Engine]:
    """Set up the tables, and the engine that trains them."""
    return engine.prepare(plan, job, SubwordReplica)


class SubwordReplica(SubwordTables, Replica):
    """Subword tables that are synced only once a round."""

    def __init__(self, plan: Word2VecPlan, job: Job, spare_rows: int, syncs_per_epoch: float) -> None:
        super().__init__(plan, job, spare_rows, syncs_per_epoch)
        self._self_gains = self_gains_of(self.composition())

    def max_gain(self) -> float:
        """Return the greatest share of a word's change that one of its rows may take.

        In a cluster's few rounds, the rows of single characters would outweigh a word's own row at the usual gain,
        which costs Chinese 7 points on analogies. With longer n-grams, the higher gain costs English 2.
        """
        return 1.0 if self._settings.min_n == 1 else super().max_gain()

    def end_round(self, input_visits: Floats, damping: Damping, pool: ThreadPool) -> None:
        """Move the n-gram rows by the words' merged changes, and compose the words anew."""
        absorb_round(
            self.composition(),
            self._self_gains,
            after=self.inputs,
            before=self.synced,
            visits=input_visits,
            damping=damping,
            pool=pool,
        )

    def needs_rebalancing(self, workers: int) -> bool:
        """Return True: the mean of composed vectors grows on any number of workers."""
        return True

    def input_parts(self) -> list[Floats]:
        """Return the rows that compose the inputs, and the inputs as they were last synced."""
        return [self.rows, self.synced]
