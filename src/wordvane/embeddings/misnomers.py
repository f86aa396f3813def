"""Hints for the attributes that users reach for on a model, by another spelling or from gensim and fastText.

They are not given by `__getattr__`, since a class that has one finds all its attributes more slowly, and that would add
a fifth to the time of `model[word]`. For any other misspelling, Python's traceback has a suggestion of its own.
"""

from abc import ABCMeta
from typing import NoReturn

# What to write in place of each name
_INSTEAD = {
    "predict_center": "model.predict_centre",
    "recommend": "wordvane.recommend(model, histories)",
    "evaluate": "wordvane.evaluate(model, sets)",
    **dict.fromkeys(("wv", "kv"), "the model itself"),
    **dict.fromkeys(("vector_size", "get_dimension"), "model.dim"),
    **dict.fromkeys(("index_to_key", "index2word", "vocab", "get_words"), "model.words"),
    **dict.fromkeys(("key_to_index", "get_index", "get_word_id"), "model.index(word)"),
    **dict.fromkeys(("get_vector", "word_vec", "get_word_vector"), "model[word]"),
    **dict.fromkeys(("get_mean_vector", "get_sentence_vector", "encode", "infer_vector"), "model.embed(texts)"),
    **dict.fromkeys(("similar", "similar_by_word", "similar_by_vector"), "model.most_similar"),
    **dict.fromkeys(("get_nearest_neighbors", "neighbors", "neighbours"), "model.most_similar"),
    **dict.fromkeys(("most_similar_cosmul", "get_analogies"), "model.analogy"),
    "predict_output_word": "model.predict_centre",
    "save_model": "model.save",
    "save_word2vec_format": "wordvane.export(model, path)",
}


class _Misnomer:
    """An attribute that is never there, and says what to write instead."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, _instance: object, owner: type) -> NoReturn:
        message = f"{owner.__name__} has no attribute {self._name!r}. Use {_INSTEAD[self._name]}."
        raise AttributeError(message, name=None)  # without a name, the traceback adds no second suggestion


class _Unlisted(ABCMeta):
    """Keeps the misnomers out of `dir` and `help` of the class. A subclass may have abstract bases too."""

    def __dir__(cls) -> list[str]:
        return [name for name in super().__dir__() if name not in _INSTEAD]


class Misnomers(metaclass=_Unlisted):
    """A base class that answers the names in `_INSTEAD` with an `AttributeError` that has a hint."""

    __slots__ = ()

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _INSTEAD]


for _name in _INSTEAD:
    setattr(Misnomers, _name, _Misnomer(_name))
