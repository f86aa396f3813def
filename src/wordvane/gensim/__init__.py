"""gensim 4's interface to word vectors, so that a script needs only another import.

Classes, methods and parameters have gensim's names, and the modules under `models` are where gensim has them.
docs/switching.md lists what is here, and how it differs.
"""

from wordvane.gensim import models, utils
from wordvane.gensim.models import FastText, KeyedVectors, Word2Vec

__version__ = "4.4.0"  # of the interface: scripts choose between `size` and `vector_size` by it
__all__ = ["FastText", "KeyedVectors", "Word2Vec", "models", "utils"]
