"""fastText on a GPU."""

from wordvane.training.core.job import Job
from wordvane.training.core.loop import Engine
from wordvane.training.fasttext.tables import SubwordTables
from wordvane.training.word2vec import cuda
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables


def prepare(plan: Word2VecPlan, job: Job) -> tuple[WordTables, Engine]:
    """Set up the tables, and the engine that trains them."""
    return cuda.prepare(plan, job, SubwordTables)
