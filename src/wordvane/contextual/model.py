"""A vector for each use of a word, from a Transformer."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np

from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_whole
from wordvane.contextual import nearest
from wordvane.contextual.encoder import Cut, Encoder
from wordvane.contextual.windows import Window, cover
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import Floats
from wordvane.errors import InputError
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.sources.documents import Source
from wordvane.text.uses import Sentence, Tokens, Use, as_text
from wordvane.text.vocabulary import Key

_PIECES_A_BATCH, _USES_AT_A_TIME = 2_048, 1_024
_MOST_ATTENDING = 2_000  # words; the weights grow with their square
START, END = "[start]", "[end]"


class WordVectors(NamedTuple):
    words: list[str]
    spans: list[tuple[int, int]]  # their characters in the sentence
    vectors: Floats  # (words, dim)


class Attention(NamedTuple):
    """`weights[head, i, j]` is how much `words[i]` takes from `sources[j]`. Each row adds up to 1."""

    words: list[str]
    sources: list[str]  # the words, then the marks that the model puts before and after a text
    weights: Floats

    def of(self, head: int | None = None) -> Floats:
        """(words, sources): one head's, from 1, or the mean of all."""
        heads = (
            self.weights if head is None else self.weights[None, require_whole("head", head, 1, len(self.weights)) - 1]
        )
        return np.asarray(heads.mean(axis=0))

    def _repr_html_(self) -> str:
        rows = ((word, *row) for word, row in zip(self.words, self.of().tolist(), strict=True))
        return notebook.table("Attention, as the mean of the heads", ("", *self.sources), rows)


class Contextual(InContext):
    """From `wordvane.contextual.train`, or `load`. A word's vector is the mean of its pieces' hidden states.

    Attributes:
        layer: The one that it answers from: 0 is the input to the first, and `layers` the output of the last.
        window: The pieces that it sees at once. A longer text is covered in overlapping windows.
        facts: Its name; or its settings, corpus and losses.
    """

    def __init__(self, encoder: Encoder, layer: int | None = None) -> None:
        self._encoder, self.facts, self.device = encoder, encoder.facts, str(encoder.device)
        self.dim, self.layers, self.heads, self.window = encoder.dim, encoder.layers, encoder.heads, encoder.window
        self.tokenizer = encoder.tokenizer
        self.layer = encoder.default_layer if layer is None else self._numbered(layer, 0)

    def _numbered(self, layer: int, first: int) -> int:
        number = require_whole("layer", layer, first - self.layers - 1, self.layers)
        return require_whole("layer", number + (self.layers + 1) * (number < 0), first, self.layers)

    def using(self, layer: int) -> "Contextual":
        """The same model, answering from another layer; -1 is the last."""
        return Contextual(self._encoder, layer)

    def save(self, path: PathLike) -> None:
        """One file; or, for a pretrained model, a new folder in Hugging Face's layout. Neither holds a pickle."""
        self._encoder.save(path)

    def __repr__(self) -> str:
        return f"<Contextual: {self.layers} layers × {self.dim}, answering from layer {self.layer}>"

    def summary(self) -> list[tuple[str, str]]:
        rows = [("Name", str(self.facts["name"]))] if "name" in self.facts else []
        rows += [
            ("Layers", f"{self.layers} × {self.dim}, with {self.heads} heads each; answers from layer {self.layer}")
        ]
        rows += [("Window", f"{self.window} pieces")]
        if "history" in self.facts:
            rows += [
                (
                    "Trained",
                    f"{self.facts['epochs']:.2f} epochs, to a held-out loss of {self.facts['held_out_loss']:.3f}",
                )
            ]
            rows += [(f"  {name}", str(value)) for name, value in self.facts["settings"].items()]
        return rows

    def __contains__(self, word: Key) -> bool:
        """Whether it has pieces for the word."""
        return bool(self.single_vectors([word]).any())

    @cached_property
    def embeddings(self) -> Embeddings:
        """The embedding matrix, in which a word or a piece has one vector whatever the sentence."""
        return self._encoder.embeddings()

    def vector_in_context(
        self, word: Key, sentence: Sentence, position: int | None = None, *, layer: int | None = None
    ) -> Floats:
        return InContext.vector_in_context(self if layer is None else self.using(layer), word, sentence, position)

    def word_vectors(self, sentence: Sentence, *, layer: int | None = None) -> WordVectors:
        """Every word's vector; zeros for one with a character that the model does not know."""
        text, cut, spans = self._words(sentence)
        model = self if layer is None else self.using(layer)
        vectors = model._means([cut], [(0, self._known(cut, *span)) for span in spans])
        return WordVectors([text[start:end] for start, end in spans], spans, vectors)

    def attention(self, sentence: Sentence, *, layer: int = -1) -> Attention:
        """A layer's weights, from 1. A word takes the mean of what its pieces take, and gives the sum."""
        import torch

        encoder, layer, (text, cut, spans) = self._encoder, self._numbered(layer, 1), self._words(sentence)
        if len(spans) > _MOST_ATTENDING:
            raise InputError(
                f"Attention is given for up to {_MOST_ATTENDING:,} words, and the text has {len(spans):,}. Cut it."
            )
        # A piece that belongs to no word, such as a space, goes with the next.
        owners = np.searchsorted([end for _, end in spans], cut.spans[:, 0], "right").clip(max=len(spans) - 1)
        weights = np.zeros((self.heads, len(spans), len(spans) + 2), np.float32)
        for window in self._cover(cut):
            with torch.inference_mode(), within_quota():
                ids = torch.tensor([self._framed(cut, window)], device=encoder.device)
                seen = encoder.attention(ids, layer)[0, :, self._answered(window)].float().cpu().numpy()
            givers = [len(spans)] * len(encoder.opening) + [*owners[window.start : window.stop]]
            givers += [len(spans) + 1] * len(encoder.closing)
            for head, found in zip(weights, seen, strict=True):
                np.add.at(head, (owners[window.first : window.last, None], np.array(givers)), found)
        kept = np.flatnonzero(np.bincount(owners, minlength=len(spans)))  # a piece can swallow two words
        weights /= np.bincount(owners, minlength=len(spans)).clip(1)[:, None]
        words = [text[slice(*spans[i])] for i in kept]
        return Attention(words, [*words, START, END], weights[:, kept][:, :, [*kept, -2, -1]])

    def nearest(
        self,
        word: Key,
        sentence: Sentence,
        corpus: Source,
        k: int = 10,
        *,
        position: int | None = None,
        any_word: bool = False,
        progress: OnProgress | None = None,
        **reading: Any,
    ) -> list[nearest.Occurrence]:
        """The k uses in a corpus whose vectors are nearest to this one's.

        Args:
            corpus: Files, folders or texts. Its sentences are shown as they were written.
            any_word: Search the uses of all words, which runs the model over the whole corpus.
            reading: `column`, `plain`, `encoding` and `encoding_errors`, as for `Corpus.read`.
        """
        query, k = self.vector_in_context(word, sentence, position), require_whole("k", k, 1)
        uses = nearest.uses_in(corpus, word, self.tokenizer, self._encoder.word_spans if any_word else None, **reading)
        return nearest.search(self, query, uses, k, reporter(progress))

    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        vectors, report = np.zeros((len(uses), self.dim), np.float32), reporter(progress)
        for start in range(0, len(uses), _USES_AT_A_TIME):
            report(Progress("encoding", start, len(uses), unit="uses"))
            some = uses[start : start + _USES_AT_A_TIME]
            texts = {text: number for number, text in enumerate(dict.fromkeys(use.text for use in some))}
            cuts = list(map(self._encoder.cut, texts))
            wanted = [(texts[use.text], self._known(cuts[texts[use.text]], use.start, use.end)) for use in some]
            vectors[start : start + len(some)] = self._means(cuts, wanted)
        report(Progress("encoding", len(uses), len(uses), unit="uses"))
        return vectors

    def single_vectors(self, words: Sequence[Key]) -> Floats:
        """The mean of the word's pieces' rows in the embedding matrix."""
        table, found = self._encoder.table(), dict[Key, Floats]()
        for word in set(words):
            cut = self._encoder.cut(Tokens(["", word]))  # as inside a sentence, which some vocabularies spell apart
            pieces = self._known(cut, 1, 1 + len(str(word)))
            found[word] = table[cut.ids[pieces]].sum(axis=0) / max(1, len(pieces))
        return np.array([found[word] for word in words], np.float32).reshape(len(words), table.shape[1])

    def _refuse(self, word: Key) -> NoReturn:
        raise InputError(
            f"The model has no pieces for {word!r}, or for part of it. Use one that was trained on such words."
        )

    def _words(self, sentence: Sentence) -> tuple[str, Cut, list[tuple[int, int]]]:
        text = as_text(sentence)
        cut, spans = self._encoder.cut(text), text.spans if isinstance(text, Tokens) else self._encoder.word_spans(text)
        if not spans or not len(cut.ids):
            raise InputError(f"The sentence {text[:80]!r} has no words.")
        return text, cut, spans

    def _known(self, cut: Cut, start: int, end: int) -> range:
        """The pieces of those characters, or none if the model lacks one.

        All unknown characters share one piece, so words that differ only in those would get the same vector.
        """
        pieces = cut.within(start, end)
        has_letters = cut.spans[pieces, 1] > cut.spans[pieces, 0]
        is_unknown = cut.ids[pieces] == self._encoder.unknown
        return pieces if has_letters.any() and not is_unknown.any() else range(0)

    def _cover(self, cut: Cut) -> list[Window]:
        return cover(len(cut.ids), self.window - len(self._encoder.opening) - len(self._encoder.closing))

    def _framed(self, cut: Cut, window: Window) -> list[int]:
        return [*self._encoder.opening, *cut.ids[window.start : window.stop].tolist(), *self._encoder.closing]

    def _answered(self, window: Window) -> slice:
        """The window's own pieces, within its frame."""
        shift = len(self._encoder.opening) - window.start
        return slice(window.first + shift, window.last + shift)

    def _means(self, cuts: Sequence[Cut], wanted: Sequence[tuple[int, range]]) -> Floats:
        """For each number of a text and run of its pieces, their mean state. Only windows that are needed are run."""
        covers, readers = list(map(self._cover, cuts)), dict[tuple[int, Window], list[int]]()
        lasts = [np.array([window.last for window in windows]) for windows in covers]
        for row, (text, pieces) in enumerate(wanted):
            for number in np.unique(np.searchsorted(lasts[text], pieces, "right")).tolist():
                readers.setdefault((text, covers[text][number]), []).append(row)
        jobs = sorted(readers, key=lambda job: job[1].start - job[1].stop)
        means = np.zeros((len(wanted), self.dim), np.float32)
        framed = [self._framed(cuts[text], window) for text, window in jobs]
        for (text, window), states in zip(jobs, self._states(framed), strict=True):
            own = states[self._answered(window)]
            for row in readers[text, window]:
                pieces = wanted[row][1]
                means[row] += own[max(0, pieces.start - window.first) : pieces.stop - window.first].sum(axis=0) / len(
                    pieces
                )
        return means

    def _states(self, windows: list[list[int]]) -> Iterator[Floats]:
        """Of windows that come longest first, so that a batch has little padding."""
        import torch

        encoder, start = self._encoder, 0
        while start < len(windows):
            length = len(windows[start])
            batch = windows[start : start + max(1, _PIECES_A_BATCH // length)]
            ids = torch.tensor([one + [encoder.padding] * (length - len(one)) for one in batch])
            is_padding = torch.arange(length) >= torch.tensor(list(map(len, batch)))[:, None]
            with torch.inference_mode(), within_quota():
                states = encoder.states(ids.to(encoder.device), is_padding.to(encoder.device), self.layer)
            yield from states.float().cpu().numpy()
            start += len(batch)
