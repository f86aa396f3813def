"""fastText on one machine's threads: word2vec's engines, with tables that are composed from subwords."""

from wordvane.training.core.job import Job
from wordvane.training.core.loop import Engine
from wordvane.training.fasttext.tables import SubwordTables
from wordvane.training.word2vec import hogwild, lockstep
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables


def prepare_hogwild(plan: Word2VecPlan, job: Job) -> tuple[WordTables, Engine]:
    """Set up the tables, and lock-free threads to train them."""
    return hogwild.prepare(plan, job, SubwordTables)


def prepare_lockstep(plan: Word2VecPlan, job: Job) -> tuple[WordTables, Engine]:
    """Set up the tables, and deterministic threads to train them."""
    return lockstep.prepare(plan, job, SubwordTables)
