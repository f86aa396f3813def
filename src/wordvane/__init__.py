"""Turn text into word vectors, then query and judge them.

    import wordvane as wv

    model = wv.train("corpus.txt")
    model.most_similar("king")
    model.save("corpus.wv")

`__init__.pyi` lists the public names. Each is imported on first use, so that loading and querying never pay for Numba.
"""

import lazy_loader

from wordvane.version import __version__ as __version__

_import_name, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)

# What to use in place of gensim's and fastText's names
_INSTEAD = {
    "Word2Vec": "wordvane.train, or wordvane.gensim.models.Word2Vec",
    "KeyedVectors": "wordvane.load, or wordvane.gensim.models.KeyedVectors",
    "load_model": "wordvane.load",
    "train_unsupervised": "wordvane.train",
}


def __getattr__(name: str) -> object:
    if name in _INSTEAD:
        raise AttributeError(f"wordvane has no {name}. Use {_INSTEAD[name]}.")
    return _import_name(name)


# A star import must not hide the user's own `gensim`.
__all__ = [name for name in _names if name not in ("gensim", "__version__")]
