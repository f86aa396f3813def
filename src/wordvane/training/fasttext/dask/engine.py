"""fastText on a cluster."""

from wordvane.training.core.job import Job
from wordvane.training.core.loop import Engine
from wordvane.training.fasttext.tables import SubwordTables
from wordvane.training.word2vec.dask import engine
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables


class ClusterSubwordTables(SubwordTables):
    """Subword tables that are synced only once a round."""

    def max_gain(self) -> float:
        """The greatest share of a word's change that one of its rows may take.

        In a cluster's few rounds, the rows of single characters would outweigh a word's own row at the usual gain,
        which costs Chinese 7 points on analogies. With longer n-grams, the higher gain costs English 2.
        """
        return 1.0 if self._settings.min_n == 1 else super().max_gain()


def prepare(plan: Word2VecPlan, job: Job) -> tuple[WordTables, Engine]:
    """Set up the tables, and the engine that trains them."""
    return engine.prepare(plan, job, ClusterSubwordTables)
