"""A Transformer that wordvane trained, and its file."""

from dataclasses import asdict
from functools import lru_cache
from itertools import islice
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane.contextual.encoder import Cut
from wordvane.contextual.network import Network
from wordvane.contextual.pieces import EDGE, SPECIAL, UNKNOWN, Pieces
from wordvane.contextual.settings import Settings
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import WordvaneError
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.uses import Tokens
from wordvane.text.vocabulary import Vocabulary


def to_arrays(tensors: dict[str, Any], prefix: str) -> dict[str, NDArray[Any]]:
    return {prefix + name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def load_arrays(tensors: dict[str, Any], arrays: dict[str, NDArray[Any]], prefix: str) -> None:
    for name, tensor in tensors.items():
        if (array := arrays[prefix + name]).shape != tuple(tensor.shape) or not np.isfinite(array).all():
            raise ValueError(name)
        tensor.detach().copy_(torch.from_numpy(np.array(array, np.float32)))


class OwnEncoder:
    def __init__(
        self,
        network: Network,
        pieces: Pieces,
        tokenizer: Tokenizer | None,
        settings: Settings,
        record: dict[str, Any],
        device: Any,
    ) -> None:
        self._network, self._pieces, self.tokenizer = network.to(device).eval(), pieces, tokenizer
        self._splitter, self._cut_word = tokenizer or Tokenizer("whitespace"), lru_cache(100_000)(self._pieces_of)
        self.dim, self.layers, self.heads, self.window = settings.dim, settings.layers, settings.heads, settings.window
        self.default_layer, self.device = settings.layers, device
        self.opening, self.closing, self.padding = [EDGE], [EDGE], EDGE
        self.unknown: int | None = UNKNOWN
        self.facts = record | {"settings": asdict(settings)}

    def save(self, path: PathLike) -> None:
        require_native_name(path, ".wvt")
        facts, arrays = Vocabulary(self._pieces.pieces[len(SPECIAL) :], self.tokenizer).stored()
        facts |= {"whole": self._pieces.whole, "training": self.facts}
        arrays |= to_arrays(self._network.state_dict(), "network.")
        storage.save(path, storage.kinds.TRANSFORMER, facts, arrays)

    @classmethod
    def restored(cls, path: PathLike, contents: storage.Contents, device: Any) -> Self:
        facts, arrays = contents
        try:
            vocabulary, settings = Vocabulary.restored(facts, arrays), Settings(**facts["training"]["settings"])
            pieces = Pieces([*SPECIAL, *map(str, vocabulary.words)], facts["whole"])
            if arrays["network.embedding.weight"].shape != (len(pieces), settings.dim):
                raise ValueError("embedding")
            with torch.random.fork_rng(devices=[]):
                network = Network(len(pieces), settings)
            load_arrays(network.state_dict(), arrays, "network.")
        except (LookupError, TypeError, ValueError, WordvaneError) as error:
            raise storage.damaged(path, "its weights do not fit its settings") from error
        return cls(network, pieces, vocabulary.tokenizer, settings, facts["training"], device)

    def _pieces_of(self, written: str) -> list[tuple[int, int, int]]:
        """Each with its start and end. Where folding changes the length, each has the whole word's."""
        word = self._splitter.fold(written)
        cut = self._pieces.cut(word)
        if len(word) != len(written):
            return [(piece, 0, len(written)) for piece, _ in cut]
        return [(piece, cut[i - 1][1] if i else 0, end) for i, (piece, end) in enumerate(cut)]

    def cut(self, text: str) -> Cut:
        found = [
            (piece, (at + start, at + end))
            for at, stop in self.word_spans(text)
            for piece, start, end in self._cut_word(text[at:stop])
        ]
        return Cut.of([piece for piece, _ in found], [span for _, span in found])

    def word_spans(self, text: str) -> list[tuple[int, int]]:
        if isinstance(text, Tokens) and self._splitter.kind != "words":
            return [(start, end) for start, end in text.spans if end > start]
        return self._splitter.spans(text)

    def states(self, ids: Any, is_padding: Any, layer: int) -> Any:
        return next(islice(self._network.states(ids, is_padding), layer, None))

    def attention(self, ids: Any, layer: int) -> Any:
        block = self._network.layers[layer - 1]
        return block.attention.weights(block.before_attention(self.states(ids, None, layer - 1)))

    def table(self) -> NDArray[np.float32]:
        table: NDArray[np.float32] = self._network.embedding.weight.detach().cpu().numpy()
        return table

    def embeddings(self) -> Embeddings:
        rows = {self._pieces.spelling(row): row for row in reversed(range(len(SPECIAL), len(self._pieces)))}
        commonness = self._network.prior.detach().cpu().numpy()
        words = sorted(rows, key=lambda word: -commonness[rows[word]])
        return Embeddings(words, self.table()[[rows[word] for word in words]], tokenizer=self.tokenizer)
