"""`Word2Vec` and the readers of its files, where `gensim.models.word2vec` has them."""

import secrets
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordvane._io.outputs import PathLike
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.huffman import Links
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.prediction import softmax
from wordvane.embeddings.search import Floats, Index, top_rows
from wordvane.errors import NothingToTrainError, SettingsError
from wordvane.formats.fasttext_settings import FASTTEXT_ONLY
from wordvane.gensim.arguments import Arguments, stored_arguments
from wordvane.gensim.loading import open_model, take_rows, take_table
from wordvane.gensim.models.callbacks import CallbackAny2Vec
from wordvane.gensim.models.keyedvectors import KeyedVectors, save_native
from wordvane.gensim.sentences import LineSentence, Text8Corpus, read_sentences
from wordvane.gensim.vector_store import number_keys
from wordvane.text.vocabulary import Key, Vocabulary

if TYPE_CHECKING:  # it would import Numba, which a script that only loads and queries does not need
    from wordvane.corpus.corpus import Corpus

__all__ = ["LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

PathLineSentences = LineSentence  # which reads a folder too


class Word2Vec(Arguments):
    """Skip-gram or CBOW (Mikolov et al. 2013), with gensim's interface and defaults, trained by wordvane's kernels.

    Given text, it builds its vocabulary and trains at once. Otherwise call `build_vocab`, and then `train`.

    Args:
        sentences: Lists of words. They are read once, so a generator is enough. A string is split at spaces.
        corpus_file: In their place, a file with a sentence on each line.
        callbacks: What to tell when this first training, and each of its epochs, begins and ends.
        **arguments: Any of the following, by keyword. Each becomes an attribute.
        vector_size: How many numbers a vector has; 100.
        sg: 1 for skip-gram; 0 for CBOW, the default.
        window: How far a context reaches on each side; 5. Above 1,000, it is the whole sentence.
        shrink_windows: Draw each window's reach at random, so that near words count more; True.
        min_count: Words that occur less often are left out; 5.
        max_final_vocab: Keep at most so many of a text's commonest words.
        sample: Words with a greater share of the text are thinned out; 0.001. From 1 up it is a count, and 0 turns
            it off. It is also off if it would leave under 1,000 tokens in the whole run.
        epochs: The passes over the text; 5.
        alpha: The first learning rate; 0.025.
        min_alpha: The last learning rate; 0.0001.
        negative: How many noise words are drawn for each example; 5. It must be at least 1, unless `hs` is on.
        ns_exponent: Noise words are drawn in proportion to their counts to this power; 0.75.
        hs: 1 for the hierarchical softmax. Unlike in gensim, it turns negative sampling off, and the model then
            takes no new words.
        compute_loss: Add up the loss, for `get_latest_training_loss`.
        seed: The seed of all random choices; 1. With None, each run differs.
        workers: How many threads to use, at most; 3. Only with one does a seed give the same vectors again.
        cbow_mean: For CBOW it must be 1: a context is averaged, and never summed.
        sorted_vocab: It must be 1: words come commonest first.
        trim_rule: It must be None.
        max_vocab_size: Ignored: all words are counted.
        batch_words: Ignored.
        null_word: Ignored.
        hashfxn: Ignored.
        comment: Ignored.

    Attributes:
        wv: The words and their vectors, as `KeyedVectors`.
        syn1neg: The output vectors, or with `hs` those of the tree's nodes. None before training.
        corpus_count: The number of sentences in the text that the vocabulary was last built from.
        corpus_total_words: The number of its tokens.

    Raises:
        SettingsError: If an argument is unknown, out of range or refused, or no word reaches `min_count`.
        InputError: If the text cannot be read, or no sentence has two words.
        TrainingError: If the model does not fit in memory, or training diverges.

    Example:
        >>> from wordvane.gensim.models import Word2Vec
        >>> model = Word2Vec([["the", "cat", "sat"], ["the", "dog", "sat"]], vector_size=10, min_count=1, sg=1)
        >>> len(model.wv), model.wv["cat"].shape
        (4, (10,))
    """

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        *,
        callbacks: Sequence[CallbackAny2Vec] = (),
        **arguments: Any,
    ) -> None:
        self._set_arguments(arguments)
        self.wv = KeyedVectors(self.vector_size)
        self.syn1neg: Floats | None = None
        self.corpus_count = 0
        self.corpus_total_words = 0
        self.running_training_loss = 0.0
        self._tree: Links | None = None  # of the hierarchical softmax
        self._fasttext_settings: dict[str, Any] = {}  # those of a fastText file that gensim has no attribute for
        self._is_trained = False
        self._generators_made = 0

        if sentences is not None or corpus_file is not None:
            # This finds bad arguments before the reading.
            self._to_method(epochs=self.epochs, learning_rates=(self.alpha, self.min_alpha), sample=0)
            corpus = read_sentences(sentences, corpus_file, self._threads())
            self._add_words(corpus)
            self._train(corpus, callbacks)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    @property
    def layer1_size(self) -> int:
        """gensim's other name for `vector_size`."""
        return self.vector_size

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 0,
        keep_raw_vocab: bool = False,
    ) -> None:
        """Count a text's words, and give a random vector to each new one that reaches `min_count`.

        Once the model has been trained, an empty text gives only a warning.

        Args:
            corpus_iterable: Lists of words.
            corpus_file: In their place, a file with a sentence on each line.
            update: Add to the vocabulary that the model has. It must be True if there is one, and only then.
            progress_per: Ignored.
            keep_raw_vocab: Ignored: the counts of words that are left out are never kept.

        Raises:
            SettingsError: If `update` does not fit, there is not exactly one text, or the model would have no word.
            InputError: If the text cannot be read, or is empty.

        Example:
            >>> model = wv.gensim.Word2Vec(min_count=1)
            >>> model.build_vocab([["the", "cat", "sat"]])
            >>> model.build_vocab([["the", "dog", "sat"]], update=True)
            >>> len(model.wv), model.wv.index_to_key[-1]
            (4, 'dog')
        """
        if update != bool(len(self.wv)):
            raise SettingsError(
                "Pass update=True to add to a vocabulary, and only then. To start again, make a new model."
            )
        try:
            self._add_words(read_sentences(corpus_iterable, corpus_file, self._threads()))
        except NothingToTrainError as error:
            self._warn_or_raise(error)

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
        """Train the vectors further, on the words of a text that are in the vocabulary.

        Once the model has been trained, a text with nothing to train on gives only a warning.

        Args:
            corpus_iterable: Lists of words.
            corpus_file: In their place, a file with a sentence on each line.
            total_examples: Ignored: the sentences are counted.
            total_words: Ignored: the tokens are counted.
            epochs: The passes over the text. It becomes the model's `epochs`, which is the default.
            start_alpha: The first learning rate. It becomes the model's `alpha`, which is the default.
            end_alpha: The last learning rate. It becomes the model's `min_alpha`, which is the default.
            word_count: Ignored.
            report_delay: Ignored.
            compute_loss: Add up the loss, for `get_latest_training_loss`.
            callbacks: What to tell when training, and each epoch, begins and ends.

        Returns:
            The number of tokens of known words, and that of all tokens, over all epochs.

        Raises:
            SettingsError: If the model has no vocabulary, an argument is out of range, `wv.vectors_lockf` locks any
                vector, or the model was trained but has no output vectors that fit its words.
            InputError: If the text cannot be read, or has nothing to train on.
            TrainingError: If the model does not fit in memory, or training diverges.

        Example:
            >>> model = wv.gensim.Word2Vec([["the", "cat", "sat"]], min_count=1)
            >>> model.train([["the", "dog", "sat"]], epochs=10)
            (20, 30)
        """
        if not len(self.wv):
            raise SettingsError("The model has no words yet. Call build_vocab first.")
        self.compute_loss = compute_loss
        if epochs is not None:
            self.epochs = epochs
        self.alpha = start_alpha or self.alpha
        self.min_alpha = end_alpha or self.min_alpha

        tokens = 0
        try:
            corpus = read_sentences(corpus_iterable, corpus_file, self._threads())
            tokens = len(corpus)
            known_tokens = self._train(corpus, callbacks)
        except NothingToTrainError as error:
            self._warn_or_raise(error)
            known_tokens = 0
        return self.epochs * known_tokens, self.epochs * tokens

    def get_latest_training_loss(self) -> float:
        """Tell the loss of the latest training, or of its epochs so far.

        Returns:
            The sum of the losses of all its examples, or 0 without `compute_loss`.

        Example:
            >>> model = wv.gensim.Word2Vec([["the", "cat", "sat"]], min_count=1, compute_loss=True)
            >>> model.get_latest_training_loss() > 0
            True
        """
        return self.running_training_loss

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Any, float]] | None:
        """Guess the word at the centre of a context, by a softmax over all output vectors.

        Args:
            context_words_list: The words around it. Unknown ones are left out.
            topn: How many guesses to return.

        Returns:
            Pairs of a word and its probability, likeliest first; or None, if no context word has a vector.

        Raises:
            SettingsError: If the model has no output vectors for its words: it is untrained, or has `hs` on.

        Example:
            >>> sentences = [["cats", "purr"], ["dogs", "bark"]] * 200
            >>> model = wv.gensim.Word2Vec(sentences, vector_size=10, sample=0, workers=1)
            >>> model.predict_output_word(["dogs"], topn=1)[0][0]
            'bark'
        """
        outputs = self.syn1neg
        if outputs is None or self._tree is not None or len(outputs) != len(self.wv):
            outputs = self._to_data(self.wv.vectors).tables.word_outputs()  # which pads them, or says why it cannot
        rows = [self.wv.key_to_index[word] for word in context_words_list if word in self.wv.key_to_index]
        context = self.wv.vectors[rows]
        if not context.any():  # no known word, or only vectors of zeros
            return None
        probabilities = softmax((outputs @ context.mean(axis=0)).astype(float))
        return [(self.wv.index_to_key[row], float(probabilities[row])) for row in top_rows(probabilities, topn)]

    def init_sims(self, replace: bool = False) -> None:
        """Call `wv.init_sims`. Scripts for gensim 3 do so before they search.

        Args:
            replace: Scale all vectors to length 1.

        Example:
            >>> model = wv.gensim.Word2Vec([["the", "cat", "sat"]], min_count=1)
            >>> model.init_sims(replace=True)
            >>> np.allclose(model.wv.norms, 1)
            True
        """
        self.wv.init_sims(replace)

    def save(self, fname_or_handle: PathLike, **options: object) -> None:
        """Write the whole model in wordvane's own format, and not as a pickle. gensim cannot open it.

        Args:
            fname_or_handle: The path. An open file is refused. An ending such as .gz compresses it.
            **options: Ignored. They tell gensim how to pickle, and which arrays to keep in files of their own.

        Raises:
            SettingsError: If it is no path, its ending promises another format, or the model has no words.
            OutputError: If the file cannot be written.

        Example:
            >>> wv.gensim.Word2Vec([["the", "cat", "sat"]], min_count=1).save("word2vec.model")
            >>> wv.gensim.Word2Vec.load("word2vec.model")
            Word2Vec<vocab=3, vector_size=100, alpha=0.025>
        """
        save_native(Embeddings.from_data(self._to_data(self.wv.vectors)), fname_or_handle)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Open any model's file: gensim's, wordvane's or another tool's. No pickled code is run.

        Args:
            fname: The path.
            mmap: "r" leaves the vectors in the file, read-only, so that processes share them. "c" and "r+" also let
                this process write into its own view of them. The file is never changed. Training, and other methods
                that change vectors, work on a private copy.

        Returns:
            The model, with the arguments that it was trained with. Training can go on if it has output vectors.

        Raises:
            InputError: If the file cannot be read, or holds no word vectors. If it is missing, that is also a
                `FileNotFoundError`.

        Example:
            >>> model = wv.gensim.Word2Vec.load("corpus.wv")
            >>> model.vector_size, model.sg
            (20, 1)
        """
        return cls._from_loaded(open_model(fname, mmap), mmap)

    @classmethod
    def _from_loaded(cls, model: Embeddings, mmap: str | None = None) -> Self:
        """Do as `from_embeddings` does, without copies, for a model that was just loaded and has no other user."""
        return cls._from_parts(model, take_table(model.input_vectors, mmap), take_rows(model))

    def to_embeddings(self) -> Embeddings:
        """Copy the model, for the rest of wordvane. gensim has no such method.

        Returns:
            A model with both tables, and with gensim's arguments as its `imported` settings.

        Raises:
            SettingsError: If it has no words.

        Example:
            >>> wv.gensim.Word2Vec([["the", "cat", "sat"]], min_count=1).to_embeddings().dim
            100
        """
        return Embeddings.from_data(self._to_data(np.array(self.wv.vectors)))

    @classmethod
    def from_embeddings(cls, model: Embeddings) -> Self:
        """Copy a model of wordvane, to use it as gensim's. gensim has no such method.

        Args:
            model: The model. Its input vectors become `wv`, without any centring.

        Returns:
            The copy, with the arguments that the model was trained with, as far as they are known.

        Example:
            >>> wv.gensim.Word2Vec.from_embeddings(wv.load("corpus.wv")).vector_size
            20
        """
        return cls._from_parts(model, model.input_vectors.copy(), number_keys(model))

    @classmethod
    def _from_parts(cls, model: Embeddings, vectors: Floats, rows: dict[Key, int]) -> Self:
        """Make the model. `vectors` equal its input vectors and `rows` has its keys; both become the result's own."""
        stored = stored_arguments(model)
        copy = cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})
        copy._take(model.data, vectors, rows)
        copy.corpus_count = stored.get("corpus_count", 0)
        copy.corpus_total_words = stored.get("corpus_total_words", 0)
        copy._is_trained = stored.get("is_trained", True)
        copy._fasttext_settings = {name: stored[name] for name in FASTTEXT_ONLY if name in stored}
        return copy

    def _take(self, data: ModelData, vectors: Floats, rows: dict[Key, int]) -> None:
        """Replace the words and both tables with the model's. `vectors` and `rows` become those of `wv`."""
        self.wv._take(data, vectors, rows)
        if not vectors.flags.writeable and data.tables.use == "input" and not data.tables.centre:
            self.wv._kept_index = Index(vectors, data.tables.stored_scales(data.counts))
        self.syn1neg = data.tables.outputs
        self._tree = data.tables.tree

    def _to_data(self, vectors: Floats) -> ModelData:
        """The model with `wv.vectors` or a copy. Its attributes that are numbers become the imported settings."""
        data = self.wv._to_embeddings(vectors).data
        outputs = self.syn1neg
        tree = self._tree
        if tree is not None and len(tree) != 2 * len(self.wv) - 1:  # words were added since, and the tree lacks them
            outputs = None
            tree = None
        elif outputs is not None and tree is None and len(outputs) != len(self.wv):
            outputs = np.pad(outputs, ((0, len(self.wv) - len(outputs)), (0, 0)))  # zeros for any new words

        imported = {}
        for name in [*(field.name for field in fields(self)), "corpus_count", "corpus_total_words"]:
            value = getattr(self, name)
            if isinstance(value, int | float | np.number):
                imported[name] = np.asarray(value).item()
        imported |= self._fasttext_settings | {"is_trained": self._is_trained}
        return data._replace(tables=replace(data.tables, outputs=outputs, tree=tree), imported=imported)

    def _threads(self) -> int:
        return min(require_whole("workers", self.workers, 1), usable_threads(None))

    def _new_generator(self) -> np.random.Generator:
        """Random numbers that differ for each step of a script, and are the same each time that it runs."""
        self._generators_made += 1
        seed = secrets.randbits(32) if self.seed is None else abs(self.seed)
        return np.random.default_rng([seed, self._generators_made])

    def _warn_or_raise(self, error: NothingToTrainError) -> None:
        """A text with nothing in it must not end a loop that trains online. Before any training, it is an error."""
        if not self._is_trained:
            raise error
        warnings.warn(f"The model is unchanged. {error}", stacklevel=3)

    def _add_words(self, corpus: "Corpus") -> None:
        """Add the text's new words that are common enough, with random vectors, and add up all words' counts."""
        self.corpus_count = corpus.summary.units
        self.corpus_total_words = len(corpus)
        min_count = self.min_count
        if self.max_final_vocab is not None and self.max_final_vocab < len(corpus.words):
            min_count = max(min_count, int(corpus.counts[self.max_final_vocab]) + 1)
        is_known = np.array([word in self.wv.key_to_index for word in corpus.words])
        is_new = ~is_known & (corpus.counts >= min_count)
        new_words = [corpus.words[i] for i in np.flatnonzero(is_new).tolist()]
        if not new_words and not len(self.wv):
            raise SettingsError(
                f"No word occurs {min_count:,} times; the commonest has {corpus.counts[0]:,}. Lower min_count."
            )

        old_counts = np.ones(len(self.wv), np.int64) if self.wv.counts is None else self.wv.counts
        uniform = self._new_generator().random((len(new_words), self.vector_size), np.float32)
        self.wv.add_vectors(new_words, (2 * uniform - 1) / self.vector_size)

        counted = np.flatnonzero(is_known | is_new)
        rows = [self.wv.key_to_index[corpus.words[i]] for i in counted.tolist()]
        counts = np.pad(old_counts, (0, len(new_words)))
        counts[rows] += corpus.counts[counted]
        self.wv.counts = counts

    def _train(self, corpus: "Corpus", callbacks: Sequence[CallbackAny2Vec]) -> int:
        """Train for all epochs, and return how many of the text's tokens are known words."""
        from wordvane.training.core.sequence_filters import filters_for

        remapped = corpus.remapped_to(Vocabulary(self.wv.index_to_key, None))
        # Callbacks see the model between epochs, so each is then a run of its own, over its part of the learning rates.
        runs = require_whole("epochs", self.epochs, 1) if callbacks else 1
        self.running_training_loss = 0.0

        for callback in callbacks:
            callback.on_train_begin(self)
        for learning_rates in pairwise(np.linspace(self.alpha, self.min_alpha, runs + 1).tolist()):
            for callback in callbacks:
                callback.on_epoch_begin(self)
            self._run(remapped, self.epochs // runs, learning_rates)
            for callback in callbacks:
                callback.on_epoch_end(self)
        rows = np.array([self.wv.key_to_index.get(word, -1) for word in corpus.words])
        self.wv.sequence_filters = filters_for(corpus, rows, self.wv.sequence_filters)
        for callback in callbacks:
            callback.on_train_end(self)
        return len(remapped)

    def _run(self, corpus: "Corpus", epochs: int, learning_rates: tuple[float, float]) -> None:
        """Train for so many epochs without a pause. The corpus has been remapped to the model's words."""
        from wordvane.training.updating.continuing import continue_training

        if self.wv.counts is None:
            self.wv.counts = np.maximum(1, corpus.counts)
        start = self._to_data(np.array(self.wv.vectors))
        seed = int(self._new_generator().integers(2**62))
        if self._is_trained and start.tables.outputs is None:
            raise SettingsError(
                "Training cannot go on: this model has no output weights that fit its words. "
                "Train a new one, without hs."
            )
        if (np.asarray(self.wv.vectors_lockf) != 1).any():
            raise SettingsError("Vectors cannot be locked: vectors_lockf must be all ones.")

        sample = self._sample_threshold(self.wv.counts, corpus.counts, epochs)
        method = self._to_method(epochs=epochs, learning_rates=learning_rates, sample=sample)
        trained = continue_training(start, corpus, method, seed=seed, threads=self._threads())
        self._take(trained, trained.tables.inputs.copy(), number_keys(trained.vocabulary.words))
        self._is_trained = True
        self._fasttext_settings = {}  # they describe the earlier training
        if self.compute_loss and trained.training:
            summed_means = sum(loss for loss in trained.training.losses if loss is not None)
            self.running_training_loss += trained.training.examples * summed_means / epochs
