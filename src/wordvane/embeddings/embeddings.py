"""`Embeddings`: the object that every training method returns, and that every file of word vectors loads as."""

from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, Self, get_args, overload

from numpy.typing import ArrayLike

from wordvane._io.endings import ending_inside, refuse_promise
from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings import native, shrinking
from wordvane.embeddings.lookup import as_floats
from wordvane.embeddings.misnomers import Misnomers
from wordvane.embeddings.precision import Precision
from wordvane.embeddings.predictor import Predictor
from wordvane.embeddings.search import Floats
from wordvane.embeddings.searcher import Searcher
from wordvane.embeddings.summary import summarize
from wordvane.embeddings.tables import Tables
from wordvane.embeddings.texts import TextPooling
from wordvane.errors import SettingsError
from wordvane.progress import ProgressOption, draws_progress
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key, Vocabulary


@cache
def _text_api() -> Any:
    """Import what embeds texts, on first use. An `import` in `embed` would take a tenth of a short text's time."""
    from wordvane.embeddings.texts import api

    return api


@hints_in_methods
class Embeddings(Searcher, Predictor, Misnomers):
    """Words and their vectors: what `wordvane.train` and `wordvane.load` return.

    What you can do with a model:

        Look words up     model[word], word in model, len(model), index, count, spelling, completions, one_hot
        Compare words     similarity, similarities, most_similar, most_similar_each, analogy
        Embed texts       embed, tokenize
        Unseen words      composed, ngrams (in a subword model, such as fastText's)
        Choose vectors    using, vectors, input_vectors, output_vectors, biases
        See predictions   predict_context, predict_centre, pair_score (in word2vec and fastText)
        See the training  summary, training, training_pairs, keep_probability, noise_probability
        Keep it           save, shrink; `wordvane.export` writes other tools' formats

    A word, or key, is a string or an item's integer id, and never a row number. An exact key always wins. Otherwise a
    query is folded as the corpus was, so "King" finds "king", and "New York" finds the phrase "new_york". A word that
    is still not found raises `UnknownWordError`, which suggests near spellings, unless a subword model can compose its
    vector from character n-grams.

    A model never changes, and its words and arrays are read-only. `using` and `shrink` return new models.

    Call the class itself to make a model from vectors that you have.

    Args:
        words: The keys, each listed once.
        vectors: A matrix with a row for each word. It is copied, as float32.
        tokenizer: How to fold queries and split texts. Without one, nothing is folded and texts are split at spaces.

    Attributes:
        words: The keys in row order, commonest first in a trained model.
        counts: How often each word occurred in the corpus, or None if that is not known.
        tokenizer: What queries and texts go through, or None.
        training: The method, settings, losses and corpus if wordvane trained the model, and otherwise None.
        notes: A sentence for each thing that was repaired or left out while its file was loaded.

    Raises:
        SettingsError: If a word is repeated or is not a key, or the vectors are not finite numbers, one row a word.

    Example:
        >>> model = wv.Embeddings(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> model
        <Embeddings: 3 words × 2>
        >>> model["dog"]
        array([4., 3.], dtype=float32)
        >>> [word for word, cosine in model.most_similar("cat")]
        ['dog', 'car']
        >>> model.embed("cat and car")
        array([0.5, 0.5], dtype=float32)
    """

    # NumPy's types are quoted, since `help` would otherwise spell them out over several lines.
    def __init__(self, words: Iterable[Key], vectors: "ArrayLike", *, tokenizer: Tokenizer | None = None) -> None:
        vocabulary = Vocabulary(words, tokenizer)
        matrix = as_floats(vectors)
        if matrix.ndim != 2 or len(matrix) != len(vocabulary.words) or not matrix.size:
            raise SettingsError(
                f"{len(vocabulary.words):,} words need a matrix with a row for each, not shape {matrix.shape}."
            )
        self._set_data(native.ModelData(vocabulary, Tables(matrix)), notes=())

    @overload
    def embed(
        self,
        texts: Any,
        *,
        pooling: TextPooling | None = ...,
        normalize: bool = ...,
        return_coverage: Literal[False] = ...,
        tokenizer: Tokenizer | None = ...,
        weights: "ArrayLike | None" = ...,
        threads: int | None = ...,
        progress: ProgressOption = ...,
        **reading_options: Any,
    ) -> "Floats": ...

    @overload
    def embed(
        self,
        texts: Any,
        *,
        pooling: TextPooling | None = ...,
        normalize: bool = ...,
        return_coverage: Literal[True],
        tokenizer: Tokenizer | None = ...,
        weights: "ArrayLike | None" = ...,
        threads: int | None = ...,
        progress: ProgressOption = ...,
        **reading_options: Any,
    ) -> "tuple[Floats, Floats]": ...

    @draws_progress
    def embed(
        self,
        texts: Any,
        *,
        pooling: TextPooling | None = None,
        normalize: bool = False,
        return_coverage: bool = False,
        tokenizer: Tokenizer | None = None,
        weights: "ArrayLike | None" = None,
        threads: int | None = None,
        progress: ProgressOption = None,
        **reading_options: Any,
    ) -> "Floats | tuple[Floats, Any]":
        """Return a vector for each text: the mean over its words that have vectors, or zeros if none has.

        A text's vector does not depend on the other texts. Strings are split as `tokenize` splits them.

        Args:
            texts: One string; or several texts, each a string or a list of tokens, in a list, an array, a series or
                a generator; or a `pathlib.Path`, a frame or a `Corpus`, which gives a vector for each line, row or
                document. A string is never taken for a file's name.
            pooling: "mean"; or "frequency", in which common words weigh less and spelling counts, so that names and
                unknown words tell texts apart. By default the model's own rule: the mean, but fastText's sentence
                vectors for its .bin and .ftz.
            normalize: Scale each vector to length 1, so that dot products are cosines.
            return_coverage: Also return the share of each text's tokens that are in the vocabulary; 0 if it has none.
            tokenizer: How to split strings, in place of the model's own way.
            weights: One for each of the model's words, to take a weighted mean. An unseen word whose vector is
                composed from n-grams weighs 1.
            threads: The most to use; by default, all that there are.
            progress: True draws a bar. A function is called from time to time with a `Progress`.
            **reading_options: For files and frames: `column`, `where`, `plain`, `encoding` and `encoding_errors`, as
                in `Corpus.read`; and `unit`, which is "line", "paragraph" or "file".

        Returns:
            A matrix of shape (texts, dim), or one vector if `texts` is one string. With `return_coverage`, a pair of
            that and the shares.

        Raises:
            SettingsError: If a text is neither a string nor a list of tokens, or an option is not valid. A missing
                value is an error in a list, and an empty text in a series or a table.
            InputError: If a file cannot be read.

        Example:
            >>> model = wv.Embeddings(["cat", "dog"], [[1, 0], [0, 1]])
            >>> model.embed(["cat and dog", ["cat"], "zebra"])
            array([[0.5, 0.5],
                   [1. , 0. ],
                   [0. , 0. ]], dtype=float32)
            >>> model.embed("Cat, dog!", tokenizer=wv.Tokenizer(), weights=[3, 1])
            array([0.75, 0.25], dtype=float32)
            >>> model.embed(["cat or zebra cat"], normalize=True, return_coverage=True)
            (array([[1., 0.]], dtype=float32), array([0.5], dtype=float32))
        """
        result: Floats | tuple[Floats, Any] = _text_api().embed(
            self, texts, pooling, normalize, return_coverage, tokenizer, weights, threads, progress, reading_options
        )
        return result

    def save(self, path: PathLike) -> None:
        """Write the whole model in wordvane's own format. `wordvane.export` writes other tools' formats.

        A file that is there already is replaced, but only once the new one is whole.

        Args:
            path: The file's name, which usually ends in .wv. It is compressed if the name ends in .gz, .bz2, .xz, .zst
                or .zip.

        Raises:
            SettingsError: If the name's ending promises another format, as .txt and .npy do.
            OutputError: If the file cannot be written.

        Example:
            >>> wv.Embeddings(["cat", "dog"], [[1, 0], [0, 1]]).save("pets.wv")
            >>> wv.load("pets.wv").words
            ['cat', 'dog']
        """
        advice = "End the name in .wv, or name a format with wordvane.export(model, path, format)"
        refuse_promise(path, ending_inside(path), "in wordvane's own format", advice)
        native.write(path, self.data)

    def shrink(
        self,
        *,
        words: int | None = None,
        dim: int | None = None,
        precision: Precision | None = None,
        ngrams: bool = True,
    ) -> Self:
        """Return a smaller model that only answers queries: it has no output table and no record of its training.

        Args:
            words: Keep only so many of the first words, and only their n-grams.
            dim: Project the vectors on so many of their principal directions.
            precision: How `save` stores a number: "float32", "float16" or "int8". The vectors are rounded now, so they
                are those that will be loaded. In memory they stay float32.
            ngrams: Whether a subword model keeps its n-grams, which are most of its size.

        Returns:
            The new model. This one is unchanged.

        Raises:
            SettingsError: If an argument is out of range, or the vectors are too large for float16.

        Example:
            >>> wv.load("corpus.wv").shrink(words=1000, dim=10, precision="int8")
            <Embeddings: 1,000 words × 10>
        """
        precision = precision or self._tables.precision
        require_choice("precision", precision, get_args(Precision))
        max_words = None if words is None else require_whole("words", words, 1)
        dim = self.dim if dim is None else require_whole("dim", dim, 1, self.dim)
        data = shrinking.shrink(self, max_words=max_words, dim=dim, precision=precision, keep_ngrams=ngrams)
        return self.from_data(data)

    def summary(self) -> list[tuple[str, str]]:
        """Describe the model and its training for people, as `wordvane info` and notebooks do.

        Returns:
            A (label, text) pair for each line.

        Example:
            >>> wv.Embeddings(["cat", "dog"], [[1, 0], [0, 1]]).summary()
            [('Vectors', '2 words × 2'), ('First words', 'cat dog')]
        """
        return summarize(self)

    def __deepcopy__(self, _memo: object) -> Self:
        """Return the model itself, since it never changes. So scikit-learn's `clone` copies no tables."""
        return self

    def __repr__(self) -> str:
        method = f", {self.training.method}" if self.training else ""
        return f"<Embeddings: {len(self):,} words × {self.dim}{method}>"

    def _repr_html_(self) -> str:
        return notebook.table("Word vectors", (), self.summary())


def require_model(model: object) -> None:
    """Raise `SettingsError` unless `model` is an `Embeddings`."""
    if not isinstance(model, Embeddings):
        advice = "Call its to_embeddings()" if hasattr(model, "to_embeddings") else "Open a file with wordvane.load"
        raise SettingsError(f"Expected a model, not a {type(model).__name__}. {advice}.")
