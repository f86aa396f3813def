"""As `gensim.models.word2vec`."""

import math
import secrets
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.huffman import Links
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.prediction import softmax
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.embeddings.search import Floats, top_rows
from wordvane.errors import NothingToTrainError, SettingsError
from wordvane.formats.fasttext_settings import FASTTEXT_ONLY, settings_of
from wordvane.formats.loading import load_embeddings
from wordvane.gensim.models.callbacks import CallbackAny2Vec
from wordvane.gensim.models.keyedvectors import KeyedVectors, save_native
from wordvane.gensim.sentences import LineSentence, Text8Corpus, read_sentences
from wordvane.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from wordvane.corpus.corpus import Corpus
    from wordvane.training.settings import Word2Vec as Settings

__all__ = ["LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]
PathLineSentences = LineSentence

_WHOLE_WINDOW = 1_000  # a wider one is how scripts ask for the whole sequence
_LEAST_VISITS = 1_000  # in a whole run. If subsampling would leave fewer, it is turned off


@dataclass(eq=False, repr=False)
class _Arguments:
    """gensim's, with its defaults. The last five bear only on how gensim itself works."""

    vector_size: int = 100
    alpha: float = 0.025
    window: int = 5
    min_count: int = 5
    sample: float = 1e-3
    seed: int | None = 1
    workers: int = 3
    min_alpha: float = 0.0001
    sg: int = 0
    hs: int = 0
    negative: int = 5
    ns_exponent: float = 0.75
    cbow_mean: int = 1
    epochs: int = 5
    sorted_vocab: int = 1
    shrink_windows: bool = True
    compute_loss: bool = False
    max_final_vocab: int | None = None
    trim_rule: None = None
    max_vocab_size: int | None = None
    batch_words: int = 10_000
    comment: Any = None
    null_word: int = 0
    hashfxn: Any = None


_RENAMED = {"size": "vector_size", "iter": "epochs"}  # in gensim 4
_OUR_NAMES = {"alpha": "lr", "ns_exponent": "noise_exponent"}  # of the settings that fastText's file lacks


class Word2Vec(_Arguments):
    """gensim's class, trained by wordvane's kernels. Its vectors are `wv`."""

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        *,
        callbacks: Sequence[CallbackAny2Vec] = (),
        **arguments: Any,
    ) -> None:
        for name in arguments.keys() - {one.name for one in fields(self)}:
            advice = f"gensim 4 calls it {_RENAMED[name]}" if name in _RENAMED else "Leave it out"
            raise SettingsError(f"{type(self).__name__} takes no argument {name}. {advice}.")
        self.__dict__.update(arguments)
        self.wv, self.corpus_count, self.corpus_total_words = KeyedVectors(self.vector_size), 0, 0
        self.syn1neg: Floats | None = None  # with hs, the rows of the tree's nodes
        self._tree: Links | None = None
        self._fasttext_settings: dict[str, Any] = {}  # those of a fastText file that gensim has no attribute for
        self._is_trained, self._steps, self.running_training_loss = False, 0, 0.0
        if sentences is not None or corpus_file is not None:
            self._method(self.epochs, self.alpha, self.min_alpha, 0)  # finds bad arguments before the reading
            corpus = read_sentences(sentences, corpus_file, self._threads())
            self._add_words(corpus)
            self._train(corpus, callbacks)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    @property
    def layer1_size(self) -> int:
        return self.vector_size

    def _threads(self) -> int:
        return min(require_whole("workers", self.workers, 1), usable_threads(None))

    def _settings(self, **settings: Any) -> "Settings":
        from wordvane.training.settings import CBOW, SkipGram

        return (SkipGram if self.sg else CBOW)(**settings)

    def _method(self, epochs: int, first_rate: float, last_rate: float, sample: float) -> "Settings":
        require_whole("workers", self.workers, 1)
        is_whole = require_whole("window", self.window, 1) > _WHOLE_WINDOW
        if (np.asarray(self.wv.vectors_lockf) != 1).any():
            raise SettingsError("Vectors cannot be locked: vectors_lockf must be all ones.")
        require_choice("trim_rule", self.trim_rule, (None,))
        require_choice("sorted_vocab", self.sorted_vocab, (1,))
        require_choice("cbow_mean", 1 if self.sg else self.cbow_mean, (1,))
        noise = (
            {"loss": "hierarchical"} if self.hs else {"negatives": self.negative, "noise_exponent": self.ns_exponent}
        )
        return self._settings(
            dim=self.vector_size,
            window="all" if is_whole else self.window,
            dynamic_window=bool(self.shrink_windows) and not is_whole,
            epochs=epochs,
            lr=first_rate,
            final_lr=last_rate,
            sample=sample,
            sample_rule="word2vec",
            vectors="input",
            centre=False,
            **noise,
        )

    def _random(self) -> np.random.Generator:
        """Another for each step of a script, and the same each time that it runs."""
        self._steps += 1
        return np.random.default_rng([secrets.randbits(32) if self.seed is None else abs(self.seed), self._steps])

    def _add_words(self, corpus: "Corpus") -> None:
        self.corpus_count, self.corpus_total_words = corpus.summary.units, len(corpus)
        least = self.min_count
        if self.max_final_vocab is not None and self.max_final_vocab < len(corpus.words):
            least = max(least, int(corpus.counts[self.max_final_vocab]) + 1)
        known = np.array([word in self.wv.key_to_index for word in corpus.words])
        new = [word for word, is_new in zip(corpus.words, ~known & (corpus.counts >= least), strict=True) if is_new]
        if not new and not len(self.wv):
            raise SettingsError(
                f"No word occurs {least:,} times; the commonest has {corpus.counts[0]:,}. Lower min_count."
            )
        counts = np.pad(np.ones(len(self.wv), np.int64) if self.wv.counts is None else self.wv.counts, (0, len(new)))
        self.wv.add_vectors(
            new, (2 * self._random().random((len(new), self.vector_size), np.float32) - 1) / self.vector_size
        )
        counted = np.flatnonzero(known | (corpus.counts >= least))
        counts[[self.wv.key_to_index[corpus.words[row]] for row in counted.tolist()]] += corpus.counts[counted]
        self.wv.counts = counts

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 0,
        keep_raw_vocab: bool = False,
    ) -> None:
        if update != bool(len(self.wv)):
            raise SettingsError(
                "Pass update=True to add to a vocabulary, and only then. To start again, make a new model."
            )
        with self._unless_empty():
            self._add_words(read_sentences(corpus_iterable, corpus_file, self._threads()))

    @contextmanager
    def _unless_empty(self) -> Iterator[None]:
        """A batch with nothing in it must not end an online loop. Before the first training, it is an error."""
        try:
            yield
        except NothingToTrainError as error:
            if not self._is_trained:
                raise
            warnings.warn(f"The model is unchanged. {error}", stacklevel=4)

    def _parts(self) -> ModelData:
        parts = self.wv.to_embeddings().data
        outputs, tree = self.syn1neg, self._tree
        if tree is not None and len(tree) != 2 * len(self.wv) - 1:  # words were added since
            outputs = tree = None
        elif outputs is not None and tree is None:
            outputs = np.pad(outputs, ((0, len(self.wv) - len(outputs)), (0, 0)))
        stored = {one.name: getattr(self, one.name) for one in fields(self)}
        stored |= {"corpus_count": self.corpus_count, "corpus_total_words": self.corpus_total_words}
        stored = {
            name: np.asarray(value).item()
            for name, value in stored.items()
            if isinstance(value, int | float | np.number)
        }
        tables = replace(parts.tables, outputs=outputs, tree=tree)
        return parts._replace(
            tables=tables, imported=stored | self._fasttext_settings | {"is_trained": self._is_trained}
        )

    def _threshold(self, corpus: "Corpus", counts: NDArray[np.int64], epochs: int) -> float:
        as_share = min(1, self.sample * (3 + math.sqrt(5)) / 2 / counts.sum())  # from 1 up, gensim takes it for a count
        sample = self.sample if self.sample < 1 else as_share
        visits = keep_probabilities(counts, sample, "word2vec") @ corpus.counts
        return sample if visits * epochs >= _LEAST_VISITS else 0

    def _run(self, corpus: "Corpus", epochs: int, first_rate: float, last_rate: float) -> None:
        from wordvane.training.updating.continuing import continue_training

        self.wv.counts = counts = np.maximum(1, corpus.counts) if self.wv.counts is None else self.wv.counts
        start, seed = self._parts(), int(self._random().integers(2**62))
        if self._is_trained and start.tables.outputs is None:
            raise SettingsError(
                "Training cannot go on: this model has no output weights that fit its words. "
                "Train a new one, without hs."
            )
        method = self._method(epochs, first_rate, last_rate, self._threshold(corpus, counts, epochs))
        parts = continue_training(start, corpus, method, seed, self._threads())
        self._adopt(parts, True)
        self._fasttext_settings = {}  # they describe the earlier training
        if self.compute_loss and (record := parts.training):
            self.running_training_loss += record.examples * sum(filter(None, record.losses)) / epochs

    def _train(self, corpus: "Corpus", callbacks: Sequence[CallbackAny2Vec]) -> tuple[int, int]:
        from wordvane.training.core.sequence_filters import filters_for

        def tell(event: str) -> None:
            for callback in callbacks:
                getattr(callback, event)(self)

        known = corpus.remapped_to(Vocabulary(self.wv.index_to_key, None))
        # Callbacks see the model between epochs, so each is then a run of its own, over its part of the rates.
        runs = require_whole("epochs", self.epochs, 1) if callbacks else 1
        self.running_training_loss = 0.0
        tell("on_train_begin")
        for rates in pairwise(np.linspace(self.alpha, self.min_alpha, runs + 1).tolist()):
            tell("on_epoch_begin")
            self._run(known, self.epochs // runs, *rates)
            tell("on_epoch_end")
        rows = np.array([self.wv.key_to_index.get(word, -1) for word in corpus.words])
        self.wv.sequence_filters = filters_for(corpus, rows, self.wv.sequence_filters)
        tell("on_train_end")
        return self.epochs * len(known), self.epochs * len(corpus)

    def _adopt(self, parts: ModelData, is_trained: bool) -> None:
        self.wv.adopt(parts)
        self.syn1neg, self._tree, self._is_trained = parts.tables.outputs, parts.tables.tree, is_trained

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        *,
        word_count: int = 0,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[CallbackAny2Vec] = (),
    ) -> tuple[int, int]:
        """Gives the number of known words, and of all words, that it went through. It counts the totals itself."""
        if not len(self.wv):
            raise SettingsError("The model has no words yet. Call build_vocab first.")
        self.compute_loss, self.epochs = compute_loss, self.epochs if epochs is None else epochs
        self.alpha, self.min_alpha = start_alpha or self.alpha, end_alpha or self.min_alpha
        seen = 0
        with self._unless_empty():
            seen = self.epochs * len(corpus := read_sentences(corpus_iterable, corpus_file, self._threads()))
            return self._train(corpus, callbacks)
        return 0, seen

    def get_latest_training_loss(self) -> float:
        """The sum over all examples since `train` was called, if `compute_loss` is on."""
        return self.running_training_loss

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Any, float]] | None:
        rows = [self.wv.key_to_index[word] for word in context_words_list if word in self.wv.key_to_index]
        outputs = self._parts().tables.word_outputs()
        if not self.wv.vectors[rows].any():  # no known word, or only vectors of zeros
            return None
        chances = softmax((outputs @ self.wv.vectors[rows].mean(axis=0)).astype(float))
        return [(self.wv.index_to_key[row], float(chances[row])) for row in top_rows(chances, topn)]

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)

    def save(self, fname_or_handle: PathLike, **_side_files: object) -> None:
        """Write wordvane's native file, and not a pickle."""
        save_native(self.to_embeddings(), fname_or_handle)

    def to_embeddings(self) -> Embeddings:
        """A copy, for the rest of wordvane."""
        return Embeddings.from_data(self._parts())

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Open any file that `wordvane.load` does. Training can go on if it has output weights."""
        return cls.from_embeddings(load_embeddings(fname))

    @classmethod
    def from_embeddings(cls, loaded: Embeddings) -> Self:
        stored = settings_of(loaded)
        if record := loaded.training:
            given = {theirs: record.settings.get(ours) for theirs, ours in _OUR_NAMES.items()}
            stored |= {name: value for name, value in given.items() if value is not None}
        if loaded.data.tables.outputs is not None:  # of a model with both objectives, only the words' rows are read
            stored = stored | {"hs": int(loaded.data.tables.tree is not None)}
        stored = stored | {"vector_size": loaded.dim}
        model = cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})
        model.corpus_count, model.corpus_total_words = (
            stored.get("corpus_count", 0),
            stored.get("corpus_total_words", 0),
        )
        model._adopt(loaded.data, stored.get("is_trained", True))
        model._fasttext_settings = {name: stored[name] for name in FASTTEXT_ONLY if name in stored}
        return model
