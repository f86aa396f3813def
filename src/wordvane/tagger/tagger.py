"""A trained tagger, and its file. It needs no PyTorch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_in_methods, hints_keywords
from wordvane._util.wording import count
from wordvane.embeddings import native
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import is_finite
from wordvane.errors import SettingsError
from wordvane.sources.table import is_frame
from wordvane.tagger.conll import Tagged, read_tagged
from wordvane.tagger.features import CAPITALS_ROWS, RESERVED_ROWS, Features
from wordvane.tagger.inference import TrainedNetwork, Weights
from wordvane.tagger.schemes import Span, tag_set, tags_of
from wordvane.tagger.scores import EntityScore, score_entities
from wordvane.tagger.settings import Settings
from wordvane.tagger.splitting import split_sentences

_MODEL_PREFIX = "model."  # before the names of the word vectors' arrays in a file
_TOKENS_PER_BATCH = 200_000


class Entity(NamedTuple):
    """A named entity in a text.

    Attributes:
        text: Its characters, as the text has them.
        type: Its kind, such as PER.
        start: The offset of its first character.
        end: The offset after its last character.
    """

    text: str
    type: str
    start: int
    end: int


def _batches(sentences: Sequence[Sequence[str]], documents: Sequence[int]) -> Iterator[slice]:
    """Yield runs of the sentences. A batch grows to twice its size before it splits a document, whose words vote."""
    start = 0
    tokens = 0
    for stop, sentence in enumerate(sentences, 1):
        tokens += len(sentence)
        is_last = stop == len(sentences)
        is_inside_document = not is_last and documents[stop] == documents[stop - 1]
        max_tokens = 2 * _TOKENS_PER_BATCH if is_inside_document else _TOKENS_PER_BATCH
        if is_last or tokens >= max_tokens:
            yield slice(start, stop)
            start = stop
            tokens = 0


@hints_in_methods
class Tagger:
    """Finds named entities. Get one from `wordvane.tagger.train` or `wordvane.tagger.load`.

    Attributes:
        types: The kinds of entity.
        settings: What it was trained with.
        history: F1 on the dev split after each epoch. The weights are those of the best.
    """

    def __init__(self, features: Features, types: Sequence[str], weights: Weights, history: Sequence[float]) -> None:
        self.types = tuple(types)
        self.settings = features.settings
        self.history = tuple(history)
        self._features = features
        self._network = TrainedNetwork(weights, self.settings, tag_set(types, bioes=self.settings.crf))

    @property
    def _token_kind(self) -> str:
        return "character" if self._features.by_character else "word"

    def __repr__(self) -> str:
        return f"<Tagger: {', '.join(self.types)}; by {self._token_kind}>"

    def summary(self) -> list[tuple[str, str]]:
        """Describe the tagger, as `wordvane info` does.

        Returns:
            Pairs of a label and its text.

        Example:
            >>> wv.tagger.load("names.tagger").summary()[0]
            ('Tagger', 'of LOC, PER, by word')
        """
        vectors = self._features.model
        rows = [
            ("Tagger", f"of {', '.join(self.types)}, by {self._token_kind}"),
            ("Vectors", f"{count(len(vectors), 'word')} × {vectors.dim}"),
        ]
        if self.history:
            best = max(self.history)
            epoch = self.history.index(best) + 1
            rows.append(("Dev F1", f"{100 * best:.1f}, after epoch {epoch} of {len(self.history)}"))
        return rows + [(f"  {name}", str(value)) for name, value in asdict(self.settings).items()]

    def predict(self, text: str) -> list[Entity]:
        """Find the entities in raw text.

        Args:
            text: English or Chinese, of any length. It is one document.

        Returns:
            The entities in order, with their offsets in characters.

        Raises:
            SettingsError: The text is not a string.

        Example:
            >>> wv.tagger.load("names.tagger").predict("Ada Lovelace lived in London.")
            [Entity(text='Ada Lovelace', type='PER', start=0, end=12),
             Entity(text='London', type='LOC', start=22, end=28)]
        """
        return self.predict_each([text])[0]

    def predict_each(self, texts: Iterable[str]) -> list[list[Entity]]:
        """Find the entities in many raw texts, far faster than `predict` does in a loop.

        Args:
            texts: English or Chinese strings. Each is a document of its own.

        Returns:
            A list of entities for each text.

        Raises:
            SettingsError: A text is not a string.

        Example:
            >>> tagger = wv.tagger.load("names.tagger")
            >>> for entities in tagger.predict_each(["Paris welcomed Alan.", "Ada Lovelace lived in London."]):
            ...     print([entity.text for entity in entities])
            ['Paris', 'Alan']
            ['Ada Lovelace', 'London']
        """
        # A data frame is kept whole, to be refused: iterating over it would give its columns' names.
        text_list: list[Any] = [texts] if isinstance(texts, str) or is_frame(texts) else list(texts)
        for text in text_list:
            if not isinstance(text, str):
                raise SettingsError(f"A text must be a string, not {text!r:.60}. For lists of tokens, use tag.")

        sentences = []
        sentence_offsets = []
        documents = []  # each sentence's text
        for number, text in enumerate(text_list):
            for offsets in split_sentences(text, self._features.by_character):
                sentences.append([self._features.simplify_punctuation(text[start:stop]) for start, stop in offsets])
                sentence_offsets.append(offsets)
                documents.append(number)

        entities: list[list[Entity]] = [[] for _ in text_list]
        for number, offsets, spans in zip(documents, sentence_offsets, self.spans(sentences, documents), strict=True):
            for span in spans:
                start = offsets[span.start][0]
                end = offsets[span.stop - 1][1]
                entities[number].append(Entity(text_list[number][start:end], span.type, start, end))
        return entities

    def tag(self, sentences: Iterable[Sequence[str]], documents: Sequence[int] | None = None) -> list[list[str]]:
        """Tag lists of tokens.

        Args:
            sentences: Lists of tokens, split as the training data was.
            documents: The number of each sentence's document. By default each sentence is one of its own.

        Returns:
            Each sentence's BIO tags.

        Raises:
            SettingsError: A sentence is not a list of strings, or `documents` has another length.

        Example:
            >>> wv.tagger.load("names.tagger").tag([["Paris", "welcomed", "Alan", "."]])
            [['B-LOC', 'O', 'B-PER', 'O']]
        """
        sentences = list(sentences)
        return [
            tags_of(spans, len(sentence), bioes=False)
            for sentence, spans in zip(sentences, self.spans(sentences, documents), strict=True)
        ]

    def spans(self, sentences: Sequence[Sequence[str]], documents: Sequence[int] | None = None) -> list[list[Span]]:
        """Find the entities in lists of tokens.

        Args:
            sentences: Lists of tokens, split as the training data was.
            documents: The number of each sentence's document. By default each sentence is one of its own.

        Returns:
            Each sentence's entities, by the positions of their tokens.

        Raises:
            SettingsError: A sentence is not a list of strings, or `documents` has another length.

        Example:
            >>> wv.tagger.load("names.tagger").spans([["Paris", "welcomed", "Alan", "."]])
            [[Span(start=0, stop=1, type='LOC'), Span(start=2, stop=3, type='PER')]]
        """
        sentences = list(sentences)
        for sentence in sentences:
            if isinstance(sentence, str) or not all(isinstance(token, str) for token in sentence):
                raise SettingsError("Each sentence must be a list of strings. For raw text, use predict.")
        if documents is None:
            documents = range(len(sentences))
        if len(documents) != len(sentences):
            raise SettingsError(f"documents needs a number for each of the {len(sentences):,} sentences.")

        # The network takes no empty sentences.
        numbers = [number for number, sentence in enumerate(sentences) if len(sentence)]
        filled = [sentences[number] for number in numbers]
        their_documents = [documents[number] for number in numbers]
        spans: list[list[Span]] = [[] for _ in sentences]
        for batch in _batches(filled, their_documents):
            encoded = self._features.encode(filled[batch])
            batch_spans = self._network.spans(encoded, filled[batch], their_documents[batch])
            for number, sentence_spans in zip(numbers[batch], batch_spans, strict=True):
                spans[number] = sentence_spans
        return spans

    def evaluate(self, data: Tagged, *, encoding: str | None = None, tag_column: int | None = None) -> EntityScore:
        """Score the tagger on tagged data.

        Args:
            data: A file of CoNLL columns, or pairs of a list of tokens and a list of tags.
            encoding: The file's, if it is not UTF-8 and has no byte-order mark.
            tag_column: The tags' column, from 1. By default it is the one that marks the most tokens.

        Returns:
            Precision, recall and F1 over whole entities, for all types and for each.

        Raises:
            InputError: The data cannot be read, is empty, or has a type that the tagger lacks.
            SettingsError: There is no such column or encoding, or a sentence is not a pair of lists.

        Example:
            >>> score = wv.tagger.load("names.tagger").evaluate("names.conll")
            >>> score.f1, score.types["PER"].entities
            (1.0, 100)
        """
        sentences = read_tagged(data, encoding=encoding, tag_column=tag_column, types=self.types)
        tokens, true_spans, documents = zip(*sentences, strict=True)
        return score_entities(true_spans, self.spans(tokens, documents))

    def save(self, path: PathLike) -> None:
        """Save the tagger as one file, with the word vectors in it.

        Args:
            path: The file, such as `people.tagger`.

        Raises:
            SettingsError: The name's ending promises another format.
            OutputError: The file cannot be written.

        Example:
            >>> wv.tagger.load("names.tagger").save("copy.tagger")
        """
        require_native_name(path, ".tagger")
        features = self._features
        model_metadata, model_arrays = native.to_contents(features.model.data)
        metadata = {
            "model": model_metadata,
            "settings": asdict(self.settings),
            "types": self.types,
            "history": self.history,
            "by_character": features.by_character,
            "words": features.words,
            "affixes": features.affixes,
        }
        arrays = self._network.weights | {_MODEL_PREFIX + name: array for name, array in model_arrays.items()}
        storage.save(path, storage.kinds.TAGGER, metadata, arrays)


@hints_keywords
def load(path: PathLike, *, mmap: bool = False) -> Tagger:
    """Open a tagger.

    Args:
        path: A file that `Tagger.save` or `wordvane tag train` wrote.
        mmap: Leave the arrays in the file, so that processes share them. The file must then not be written into
            while the tagger is in use.

    Returns:
        The tagger.

    Raises:
        InputError: The file cannot be read.
        FormatError: It is damaged, or holds something else.

    Example:
        >>> wv.tagger.load("names.tagger")
        <Tagger: LOC, PER; by word>
    """
    metadata, arrays = storage.load(path, storage.kinds.TAGGER, mmap=mmap)
    weights = {}
    model_arrays = {}
    for name, array in arrays.items():
        if name.startswith(_MODEL_PREFIX):
            model_arrays[name.removeprefix(_MODEL_PREFIX)] = array
        else:
            weights[name] = array
    try:
        model_data = native.from_contents(path, storage.Contents(metadata["model"], model_arrays))
        features = Features(
            model=Embeddings.from_data(model_data),
            settings=Settings(**metadata["settings"]),
            by_character=metadata["by_character"],
            words=metadata["words"],
            affixes=metadata["affixes"],
        )
        tagger = Tagger(features, metadata["types"], weights, metadata["history"])
        fits = _weights_fit(tagger._network, features)
    except (LookupError, TypeError, ValueError) as error:
        raise storage.damaged(path, "its settings or weights cannot be read") from error
    if not fits:
        raise storage.damaged(path, "its weights do not fit its settings")
    return tagger


def _weights_fit(network: TrainedNetwork, features: Features) -> bool:
    """Return whether the weights are finite and have the right shapes. Some wrong shapes raise NumPy's errors."""
    network.scores(features.encode([["a"]]))  # tries every shape but those below
    weights = network.weights
    transitions_shape = (len(network.tags) + 1, len(network.tags) + 1)
    return (
        weights["changes"].shape == (RESERVED_ROWS + len(features.words), features.model.dim)
        and len(weights["affixes"]) == RESERVED_ROWS + len(features.affixes)
        and len(weights["capitals"]) == CAPITALS_ROWS
        and (not features.settings.crf or weights["transitions"].shape == transitions_shape)
        and all(is_finite(array) for name, array in weights.items() if name != "transitions")  # which holds -inf
    )
