"""A vector for each use of a word, from a Transformer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_whole
from wordvane.contextual.attention import Attention, attention_between_words
from wordvane.contextual.encoder import Encoder, TokenizedText
from wordvane.contextual.nearest import Occurrence, nearest_uses, uses_in_corpus
from wordvane.contextual.pooling import WordInText, known_pieces, mean_states
from wordvane.contextual.texts import ContextualEmbedder
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import Floats
from wordvane.embeddings.texts.api import embed_with
from wordvane.errors import InputError, SettingsError
from wordvane.progress import Progress, ProgressOption, draws_progress, reporter
from wordvane.sources.documents import Source
from wordvane.text.uses import Sentence, Tokens, Use, as_text
from wordvane.text.vocabulary import Key

_USES_PER_REPORT = 1_024  # of progress


class WordVectors(NamedTuple):
    """The vectors of all words in a sentence.

    Attributes:
        words: The words, as the sentence spells them.
        spans: Where each starts and ends in the sentence, in characters.
        vectors: An array of shape (words, dim).
    """

    words: list[str]
    spans: list[tuple[int, int]]
    vectors: Floats


@hints_in_methods
class Contextual(InContext):
    """A Transformer, in which a word's vector is the mean of its pieces' hidden states.

    Get one from `wordvane.contextual.train` or `wordvane.contextual.load`.

    Attributes:
        dim: How many numbers a vector has.
        layers: The number of layers.
        heads: The number of attention heads in each.
        layer: The layer that it answers from: 0 is the input to the first, and `layers` the output of the last.
        window: How many pieces it sees at once. A longer text is covered in overlapping windows.
        device: Where it runs, such as `cpu`.
        metadata: A pretrained model's name; or the settings, corpus and losses of one from `train`.
    """

    def __init__(self, encoder: Encoder, layer: int | None = None) -> None:
        self._encoder = encoder
        self.dim = encoder.dim
        self.layers = encoder.layers
        self.heads = encoder.heads
        self.layer = encoder.default_layer if layer is None else self._resolve_layer(layer, first=0)
        self._text_layer = None if layer is None else self.layer  # unless one is chosen, texts are pooled at the last
        self.window = encoder.window
        self.device = str(encoder.device)
        self.tokenizer = encoder.tokenizer
        self.metadata = encoder.metadata

    def _resolve_layer(self, layer: int, first: int) -> int:
        """Return the layer's number, from `first` to `layers`. A negative one counts from the end."""
        number = require_whole("layer", layer, first - self.layers - 1, self.layers)
        if number < 0:
            number += self.layers + 1
        return require_whole("layer", number, first, self.layers)

    def using(self, layer: int) -> "Contextual":
        """Return the same model, answering from another layer.

        Args:
            layer: 0 is the input to the first layer, and -1 the output of the last.

        Returns:
            A model that shares this one's weights.

        Raises:
            SettingsError: There is no such layer.

        Example:
            >>> wv.contextual.load("corpus.wvt").using(0).layer
            0
        """
        return Contextual(self._encoder, layer)

    def save(self, path: PathLike) -> None:
        """Save the model, without any pickle.

        Args:
            path: A file, such as `corpus.wvt`. For a pretrained model it is a new or empty folder, which gets
                Hugging Face's layout and opens without the network.

        Raises:
            SettingsError: The name's ending promises another format.
            OutputError: It cannot be written.

        Example:
            >>> wv.contextual.load("corpus.wvt").save("copy.wvt")
        """
        self._encoder.save(path)

    def __repr__(self) -> str:
        return f"<Contextual: {self.layers} layers × {self.dim}, answering from layer {self.layer}>"

    def summary(self) -> list[tuple[str, str]]:
        """Describe the model, as `wordvane info` does.

        Returns:
            Pairs of a label and its text.

        Example:
            >>> dict(wv.contextual.load("corpus.wvt").summary())["Window"]
            '16 pieces'
        """
        metadata = self._encoder.metadata
        rows = []
        if "name" in metadata:
            rows.append(("Name", str(metadata["name"])))
        size = f"{self.layers} × {self.dim}, with {self.heads} heads each"
        rows.append(("Layers", f"{size}; answers from layer {self.layer}"))
        rows.append(("Window", f"{self.window} pieces"))
        if "history" in metadata:
            trained = f"{metadata['epochs']:.2f} epochs, to a held-out loss of {metadata['held_out_loss']:.3f}"
            rows.append(("Trained", trained))
            rows += [(f"  {name}", str(value)) for name, value in metadata["settings"].items()]
        return rows

    def __contains__(self, word: Key) -> bool:
        """Return whether the model has pieces for the word."""
        return bool(self.single_vectors([word]).any())

    @cached_property
    def embeddings(self) -> Embeddings:
        """The embedding matrix, in which a word or a piece has one vector whatever the sentence."""
        return self._encoder.embeddings()

    def vector_in_context(
        self, word: Key, sentence: Sentence, position: int | None = None, *, layer: int | None = None
    ) -> Floats:
        """Return the word's vector in a sentence.

        Args:
            word: The word, as the sentence spells it.
            sentence: A string or a list of tokens. It may be a whole document.
            position: Needed if the word is there twice: the index of its character in a string, or token in a list.
            layer: The layer to answer from; by default the model's `layer`.

        Returns:
            An array of shape (dim,).

        Raises:
            InputError: The word is not in the sentence, is there twice, or has a character that the model lacks.
            SettingsError: There is no such layer, or an argument has the wrong type.

        Example:
            >>> model = wv.contextual.load("corpus.wvt")
            >>> river = model.vector_in_context("bank", "the bank of the river")
            >>> money = model.vector_in_context("bank", "a loan from the bank")
            >>> np.array_equal(river, money)
            False
        """
        model = self if layer is None else self.using(layer)
        return InContext.vector_in_context(model, word, sentence, position)

    @draws_progress
    def embed(
        self,
        texts: Any,
        *,
        pooling: str | None = None,
        normalize: bool = False,
        return_coverage: bool = False,
        threads: int | None = None,
        progress: ProgressOption = None,
        **reading_options: Any,
    ) -> Any:
        """Return a vector for each text, or zeros if it is empty.

        A pretrained model gives the vectors of sentence-transformers: its folder says how the states of the last layer
        are pooled, and how much of a text is read. If it says nothing, that is the mean over as many pieces as the
        model can take. A model from `train` gives the mean over the whole text. A layer that was chosen by `load` or
        `using` takes the place of the last.

        Args:
            texts: One string; several texts, each a string or a list of tokens; or a `pathlib.Path` or a frame, which
                gives a vector for each line or row. A string is never taken for a file's name.
            pooling: "mean" for the plain mean of the states, whatever the model's folder says.
            normalize: Scale each vector to length 1, so that dot products are cosines.
            return_coverage: Also return the share of each text's pieces that do not stand for unknown text.
            threads: The most to use; by default, as many as PyTorch does.
            progress: True draws a bar. A function is called from time to time with a `Progress`.
            **reading_options: For files and frames, as in `Embeddings.embed`.

        Returns:
            A matrix with a row for each text, or one vector if `texts` is one string. With `return_coverage`, a pair of
            that and the shares. A row has `dim` numbers, unless the model's folder says otherwise.

        Raises:
            SettingsError: A text is neither a string nor a list of tokens, or an option does not apply.
            InputError: A file cannot be read, or the model's folder names a step that wordvane cannot take.

        Example:
            >>> model = wv.contextual.load("corpus.wvt")
            >>> model.embed(["the river bank", "a loan from the bank"], normalize=True).shape
            (2, 16)
        """
        for name in ("tokenizer", "weights"):
            if reading_options.pop(name, None) is not None:
                raise SettingsError(f"`{name}` applies to word vectors, and not to a Transformer. Leave it out.")
        embedder = ContextualEmbedder(self._encoder, self._text_layer, pooling, threads)
        report = reporter(progress)
        return embed_with(embedder, texts, normalize, return_coverage, threads, report, reading_options)

    def word_vectors(self, sentence: Sentence, *, layer: int | None = None) -> WordVectors:
        """Return the vector of every word in a sentence.

        Args:
            sentence: A string or a list of tokens. It may be a whole document.
            layer: The layer to answer from; by default the model's `layer`.

        Returns:
            The words, their spans and their vectors. A word with a character that the model lacks gets zeros.

        Raises:
            InputError: The sentence has no words.
            SettingsError: There is no such layer, or the sentence has the wrong type.

        Example:
            >>> words, spans, vectors = wv.contextual.load("corpus.wvt").word_vectors("The river bank")
            >>> words, spans, vectors.shape
            (['The', 'river', 'bank'], [(0, 3), (4, 9), (10, 14)], (3, 16))
        """
        text, tokenized, spans = self._split_sentence(sentence)
        layer = self.layer if layer is None else self._resolve_layer(layer, first=0)
        words = [WordInText(0, known_pieces(self._encoder, tokenized, start, end)) for start, end in spans]
        vectors = mean_states(self._encoder, layer, [tokenized], words)
        return WordVectors([text[start:end] for start, end in spans], spans, vectors)

    def attention(self, sentence: Sentence, *, layer: int = -1) -> Attention:
        """Return how much each word of a sentence attends to each other.

        A word takes the mean of what its pieces take, and gives their sum.

        Args:
            sentence: A string or a list of tokens, of up to 2,000 words.
            layer: Its number from 1; -1 is the last.

        Returns:
            The words, what they attend to, and each head's weights.

        Raises:
            InputError: The sentence has no words, or too many.
            SettingsError: There is no such layer, or the sentence has the wrong type.

        Example:
            >>> words, sources, weights = wv.contextual.load("corpus.wvt").attention("the river bank", layer=1)
            >>> sources, weights.shape
            (['the', 'river', 'bank', '[start]', '[end]'], (2, 3, 5))
        """
        layer = self._resolve_layer(layer, first=1)
        text, tokenized, spans = self._split_sentence(sentence)
        return attention_between_words(self._encoder, layer, text, tokenized, spans)

    @draws_progress
    def nearest(
        self,
        word: Key,
        sentence: Sentence,
        corpus: Source,
        k: int = 10,
        *,
        position: int | None = None,
        any_word: bool = False,
        progress: ProgressOption = None,
        **reading: Any,
    ) -> list[Occurrence]:
        """Find the uses of a word in a corpus whose vectors are nearest to its vector in a sentence.

        Args:
            word: The word, as the sentence spells it.
            sentence: A string or a list of tokens.
            corpus: Files, folders or texts. Its sentences are shown as they were written.
            k: How many uses to return, at most.
            position: Needed if the word is in the sentence twice, as for `vector_in_context`.
            any_word: Search the uses of all words, which runs the model over the whole corpus.
            progress: True draws a bar. A function is called with a `Progress` as the search goes on.
            reading: `column`, `where`, `plain`, `encoding` and `encoding_errors`, as for `Corpus.read`.

        Returns:
            The uses, the nearest first. A sentence that the corpus repeats is there once.

        Raises:
            InputError: The word has no vector in the sentence, or the corpus cannot be read or never uses it.
            SettingsError: An argument makes no sense.

        Example:
            >>> model = wv.contextual.load("corpus.wvt")
            >>> texts = ["She went to the bank. It was shut.", "the bank of a river"]
            >>> model.nearest("bank", "the bank of a river", texts, k=1)[0].sentence
            'the bank of a river'
        """
        query = self.vector_in_context(word, sentence, position)
        k = require_whole("k", k, 1)
        uses = uses_in_corpus(self._encoder, corpus, None if any_word else word, reading)
        return nearest_uses(self, query, uses, k, reporter(progress))

    @draws_progress
    def vectors_of(self, uses: Sequence[Use], progress: ProgressOption = None) -> Floats:
        """Return the vectors of many uses, far faster than `vector_in_context` does in a loop.

        Args:
            uses: Words in their sentences, from `find`.
            progress: True draws a bar. A function is called with a `Progress` as the work goes on.

        Returns:
            An array of shape (uses, dim), with zeros for a word that has a character that the model lacks.

        Raises:
            SettingsError: `progress` is neither a function nor True or False.

        Example:
            >>> model = wv.contextual.load("corpus.wvt")
            >>> uses = [model.find("bank", sentence) for sentence in ("the river bank", "a bank loan")]
            >>> model.vectors_of(uses).shape
            (2, 16)
        """
        report = reporter(progress)
        vectors = np.zeros((len(uses), self.dim), np.float32)
        for start in range(0, len(uses), _USES_PER_REPORT):
            report(Progress("encoding", start, len(uses), unit="uses"))
            stop = start + _USES_PER_REPORT
            vectors[start:stop] = self._pool(uses[start:stop])
        report(Progress("encoding", len(uses), len(uses), unit="uses"))
        return vectors

    def _pool(self, uses: Sequence[Use]) -> Floats:
        """Return the uses' vectors. A text that several of them share is run once."""
        distinct_texts = dict.fromkeys(use.text for use in uses)
        text_numbers = {text: number for number, text in enumerate(distinct_texts)}
        tokenized = [self._encoder.tokenize(text) for text in distinct_texts]
        words = []
        for use in uses:
            number = text_numbers[use.text]
            words.append(WordInText(number, known_pieces(self._encoder, tokenized[number], use.start, use.end)))
        return mean_states(self._encoder, self.layer, tokenized, words)

    def single_vectors(self, words: Sequence[Key]) -> Floats:
        """Return each word's vector without a context: the mean of its pieces' rows in the embedding matrix.

        Args:
            words: Any words.

        Returns:
            An array with a row for each word, of zeros if it has a character that the model lacks.

        Example:
            >>> wv.contextual.load("corpus.wvt").single_vectors(["bank", "riverbank"]).shape
            (2, 16)
        """
        matrix = self._encoder.embedding_matrix()
        vectors = {}
        for word in set(words):
            # The word follows a space, as inside a sentence: some vocabularies have other pieces for a text's start.
            tokenized = self._encoder.tokenize(Tokens(["", word]))
            pieces = known_pieces(self._encoder, tokenized, 1, 1 + len(str(word)))
            vectors[word] = matrix[tokenized.ids[pieces]].sum(axis=0) / max(1, len(pieces))
        return np.array([vectors[word] for word in words], np.float32).reshape(len(words), matrix.shape[1])

    def _refuse(self, word: Key) -> NoReturn:
        raise InputError(
            f"The model has no pieces for {word!r}, or for part of it. Use one that was trained on such words."
        )

    def _split_sentence(self, sentence: Sentence) -> tuple[str, TokenizedText, list[tuple[int, int]]]:
        """Return the sentence as a text, its pieces, and the spans of its words."""
        text = as_text(sentence)
        tokenized = self._encoder.tokenize(text)
        spans = text.spans if isinstance(text, Tokens) else self._encoder.word_spans(text)
        if not spans or not len(tokenized.ids):
            raise InputError(f"The sentence {text[:80]!r} has no words.")
        return text, tokenized, spans
