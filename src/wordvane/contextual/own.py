"""A Transformer that wordvane trained, and its file."""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from itertools import islice
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane.contextual.encoder import TokenizedText
from wordvane.contextual.network import Network
from wordvane.contextual.pieces import SEPARATOR, SPECIAL, UNKNOWN, Pieces
from wordvane.contextual.pooling import WordInText, mean_states
from wordvane.contextual.settings import Settings
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.errors import WordvaneError
from wordvane.text.tokenizer import Tokenizer, as_token
from wordvane.text.uses import Tokens
from wordvane.text.vocabulary import Vocabulary

_CACHED_WORDS = 100_000  # whose pieces are remembered


def to_arrays(tensors: dict[str, Tensor], prefix: str) -> dict[str, NDArray[Any]]:
    """Return copies of the tensors as NumPy arrays, with the prefix before their names."""
    return {prefix + name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def load_arrays(tensors: dict[str, Tensor], arrays: dict[str, NDArray[Any]], prefix: str) -> None:
    """Copy what `to_arrays` gave back into the tensors. Raise `KeyError` or `ValueError` if it does not fit them."""
    for name, tensor in tensors.items():
        array = arrays[prefix + name]
        if array.shape != tuple(tensor.shape) or not np.isfinite(array).all():
            raise ValueError(name)
        tensor.detach().copy_(torch.from_numpy(np.array(array, np.float32)))


class OwnEncoder:
    """The `Encoder` for a network from `wordvane.contextual.train`. `record` describes its training."""

    def __init__(
        self,
        *,
        network: Network,
        pieces: Pieces,
        tokenizer: Tokenizer | None,
        settings: Settings,
        record: dict[str, Any],
        device: Any,
    ) -> None:
        self._network = network.to(device).eval()
        self._pieces = pieces
        self._word_splitter = tokenizer or Tokenizer("whitespace")
        self._cached_word_pieces = lru_cache(_CACHED_WORDS)(self._word_pieces)

        self.dim = settings.dim
        self.layers = settings.layers
        self.heads = settings.heads
        self.window = settings.window
        self.default_layer = settings.layers
        self.prefix_ids = [SEPARATOR]
        self.suffix_ids = [SEPARATOR]
        self.unknown_id: int | None = UNKNOWN
        self.padding_id = SEPARATOR
        self.tokenizer = tokenizer
        self.device = device
        self.metadata = record | {"settings": asdict(settings)}

    def save(self, path: PathLike) -> None:
        """Write the pieces, the record and the weights as one file."""
        require_native_name(path, ".wvt")
        metadata, arrays = Vocabulary(self._pieces.pieces[len(SPECIAL) :], self.tokenizer).to_arrays()
        metadata |= {"whole": self._pieces.whole, "training": self.metadata}
        arrays |= to_arrays(self._network.state_dict(), "network.")
        storage.save(path, storage.kinds.TRANSFORMER, metadata, arrays)

    @classmethod
    def from_contents(cls, path: PathLike, contents: storage.Contents, device: Any) -> Self:
        """Rebuild the encoder that `save` wrote. `path` names the file in errors."""
        metadata, arrays = contents
        try:
            vocabulary = Vocabulary.from_arrays(metadata, arrays)
            settings = Settings(**metadata["training"]["settings"])
            pieces = Pieces([*SPECIAL, *map(str, vocabulary.words)], metadata["whole"])
            if arrays["network.embedding.weight"].shape != (len(pieces), settings.dim):  # before any memory is taken
                raise ValueError("embedding")
            with torch.random.fork_rng(devices=[]):  # a new network draws weights, which must not disturb the user's
                network = Network(len(pieces), settings)
            load_arrays(network.state_dict(), arrays, "network.")
        except (LookupError, TypeError, ValueError, WordvaneError) as error:
            raise storage.damaged(path, "its weights do not fit its settings") from error
        return cls(
            network=network,
            pieces=pieces,
            tokenizer=vocabulary.tokenizer,
            settings=settings,
            record=metadata["training"],
            device=device,
        )

    def _word_pieces(self, written: str) -> list[tuple[int, int, int]]:
        """Return each piece's id, start and end in the word. If folding changes its length, each spans all of it."""
        word = as_token(self._word_splitter, written)
        word = self._word_splitter.replacements.get(word) or word  # an alias has the pieces of its word
        if len(word) != len(written):
            return [(piece, 0, len(written)) for piece, _ in self._pieces.split(word)]
        pieces = []
        start = 0
        for piece, end in self._pieces.split(word):
            pieces.append((piece, start, end))
            start = end
        return pieces

    def tokenize(self, text: str) -> TokenizedText:
        """Split a text's words into pieces. What lies between the words is left out."""
        ids = []
        spans = []
        for word_start, word_end in self.word_spans(text):
            for piece, start, end in self._cached_word_pieces(text[word_start:word_end]):
                ids.append(piece)
                spans.append((word_start + start, word_start + end))
        return TokenizedText.from_lists(ids, spans)

    def word_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the spans of a text's words, as the corpus's tokenizer finds them."""
        if isinstance(text, Tokens) and not self._word_splitter.is_for_prose:
            return [(start, end) for start, end in text.spans if end > start]
        return self._word_splitter.spans(text)

    def hidden_states(self, ids: Tensor, is_padding: Tensor | None, layer: int) -> Tensor:
        """Return the states after so many layers: (batch, length, dim). Later layers are not run."""
        return next(islice(self._network.hidden_states(ids, is_padding), layer, None))

    def attention(self, ids: Tensor, layer: int) -> Tensor:
        """Return the attention weights in that layer, counted from 1: (batch, heads, length, length)."""
        inputs = self.hidden_states(ids, None, layer - 1)
        module = self._network.layers[layer - 1]
        return module.attention.weights(module.before_attention(inputs))

    def text_dim(self) -> int:
        """Return how many numbers a text's vector has."""
        return self.dim

    def embed(self, texts: list[str], layer: int | None, is_mean: bool, report: Callable[[int], object]) -> TextVectors:
        """Return the mean of the states of each text's pieces, however many windows it takes. That is its own rule."""
        report(0)
        tokenized = list(map(self.tokenize, texts))
        whole_texts = [WordInText(number, range(len(text.ids))) for number, text in enumerate(tokenized)]
        vectors = mean_states(self, self.layers if layer is None else layer, tokenized, whole_texts)
        shares = [np.count_nonzero(text.ids != UNKNOWN) / max(1, len(text.ids)) for text in tokenized]
        return TextVectors(vectors, np.array(shares, np.float32))

    def embedding_matrix(self) -> NDArray[np.float32]:
        """Return the pieces' input vectors, by id."""
        matrix: NDArray[np.float32] = self._network.embedding.weight.detach().cpu().numpy()
        return matrix

    def embeddings(self) -> Embeddings:
        """Return the embedding matrix as an ordinary model, with the commonest pieces first."""
        # In reverse, so that of two pieces with one spelling the first is kept.
        rows = {self._pieces.spelling(row): row for row in reversed(range(len(SPECIAL), len(self._pieces)))}
        log_frequencies = self._network.prior.detach().cpu().numpy()
        words = sorted(rows, key=lambda word: -log_frequencies[rows[word]])
        vectors = self.embedding_matrix()[[rows[word] for word in words]]
        return Embeddings(words, vectors, tokenizer=self.tokenizer)
