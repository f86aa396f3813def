"""Excerpts of a corpus that show a word's senses."""

import re
from typing import Any

import numpy as np

from wordvane._util.validation import require_whole
from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.corpus.id_file import spans
from wordvane.embeddings.search import Floats
from wordvane.errors import InputError, SettingsError
from wordvane.progress import OnProgress
from wordvane.senses.clustering import clearest_uses
from wordvane.senses.contexts import REACH, row_of
from wordvane.senses.inventory import Longs
from wordvane.senses.prototypes import Prototypes
from wordvane.senses.settings import MAX_EXAMPLES
from wordvane.sources.documents import Source
from wordvane.text.chinese import HAN
from wordvane.training.updating.respelling import respelt, tokenizer_for

_EXCERPT = 10  # words on each side
_MOST_USES = 1_200  # of a word, among which its examples are chosen
_BACKGROUND_USES = 500  # of any words, whose mean context is what all contexts have in common


def _unit_around(corpus: Corpus, at: int, reach: int) -> tuple[Longs, int]:
    """The ids within reach of that place and inside its unit, and where it is among them."""
    first = max(0, at - reach)
    ids = corpus.ids[first : at + reach + 1].astype(np.int64)
    at -= first
    ends = np.flatnonzero(ids < 0)
    start = int(ends[ends < at].max(initial=-1)) + 1
    stop = int(ends[ends > at].min(initial=len(ids)))
    return ids[start:stop], at - start


def excerpts(corpus: Corpus, places: Longs, wanted: int) -> tuple[str, ...]:
    """The text around the first of those places that differ, with a leaning to those that have words on both sides."""
    margins: dict[str, int] = {}
    for place in places[: 3 * wanted].tolist():
        ids, at = _unit_around(corpus, place, _EXCERPT)
        words = [str(corpus.words[token]) for token in ids.tolist()]
        words[at] = f"[{words[at]}]"
        text = re.sub(rf"(?<=[{HAN}\]]) (?=[{HAN}\[])", "", " ".join(words))  # Chinese has no spaces
        margins[text] = min(3, at, len(words) - 1 - at)
    return tuple(sorted(margins, key=lambda text: -margins[text])[:wanted])


def _spread(places: Longs, most: int) -> Longs:
    """At most so many of the places, evenly spaced."""
    return places[np.linspace(0, len(places) - 1, min(most, len(places))).astype(np.intp)]


class _CorpusExamples:
    """Finds the examples of a word when they are asked for."""

    def __init__(self, senses: Prototypes, corpus: Corpus, wanted: int) -> None:
        self._senses = senses
        self._corpus = corpus
        self._wanted = wanted
        self._found: dict[int, list[tuple[str, ...]]] = {}
        vocabulary = senses.single.data.vocabulary
        self._rows = np.array([row_of(vocabulary, word) for word in corpus.words])  # for each id
        if (self._rows == len(senses.words)).all():
            raise InputError(
                f"The senses know none of the corpus's words, such as {corpus.words[0]!r}. "
                "Give the text that they were trained on, or one like it."
            )
        anywhere = np.linspace(0, len(corpus.ids) - 1, _BACKGROUND_USES).astype(np.int64)
        self._background = self._contexts(anywhere[corpus.ids[anywhere] >= 0]).mean(axis=0)

    def _contexts(self, places: Longs) -> Floats:
        around = (_unit_around(self._corpus, place, REACH) for place in places.tolist())
        return np.array([self._senses.contexts.describe(self._rows[ids], at) for ids, at in around])

    def of(self, row: int, senses: int) -> list[tuple[str, ...]]:
        """The examples of each of the senses of the word in that row."""
        if row not in self._found:
            self._found[row] = self._search(row, senses)
        return self._found[row]

    def _search(self, row: int, senses: int) -> list[tuple[str, ...]]:
        ids = np.flatnonzero(self._rows == row)
        if not len(ids):
            return [()] * senses
        uses = [start + np.flatnonzero(np.isin(span, ids)) for start, span in spans(self._corpus.ids)]
        places = _spread(np.concatenate(uses), _MOST_USES)
        contexts = self._contexts(places)
        chosen = np.array([self._senses.nearest_sense(row, context) for context in contexts])
        clearest = clearest_uses(contexts, self._background, chosen, senses)
        return [excerpts(self._corpus, places[some], self._wanted) for some in clearest]


def with_examples(
    senses: Prototypes,
    source: Corpus | Source,
    *,
    examples: int = 2,
    progress: OnProgress | None = None,
    **reading: Any,
) -> Prototypes:
    """The same senses, whose `examples` are their clearest uses in a corpus. Saving them stores none of it.

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes. It need not be the text that they were trained on.
        examples: How many to give for each sense, at most.
        reading: Options of `Corpus.read`. By default the text is split and folded as that of the senses was.
    """
    if not isinstance(senses, Prototypes):
        raise SettingsError("Only prototypes, from wordvane senses train, have examples in a corpus. Atoms have none.")
    examples = require_whole("examples", examples, 1, MAX_EXAMPLES)
    if not isinstance(source, Corpus):
        reading = {"tokenizer": tokenizer_for(senses.single)} | reading
    corpus = respelt(as_corpus(source, reading, progress), senses.single)
    return senses.showing(_CorpusExamples(senses, corpus, examples).of)
