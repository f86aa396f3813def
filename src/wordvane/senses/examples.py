"""Excerpts of a corpus that show a word's senses."""

import re
from typing import Any

import numpy as np

from wordvane._util.validation import require_whole
from wordvane.corpus.corpus import Corpus, as_corpus, refuse_unknown_options
from wordvane.corpus.id_file import spans
from wordvane.embeddings.search import Floats
from wordvane.errors import InputError, SettingsError
from wordvane.progress import ProgressOption, draws_progress
from wordvane.senses.clustering import clearest_uses
from wordvane.senses.contexts import REACH, Longs, row_of
from wordvane.senses.prototypes import Prototypes
from wordvane.senses.settings import MAX_EXAMPLES
from wordvane.sources.documents import Source
from wordvane.text.chinese import HAN
from wordvane.training.updating.respelling import respell, tokenizer_for

_EXCERPT_REACH = 10  # words on each side
_GOOD_MARGIN = 3  # an excerpt with fewer words on one side is a last choice
_CANDIDATES_PER_EXCERPT = 3
_MAX_USES = 1_200  # of a word, among which its examples are chosen
_BACKGROUND_USES = 500  # of any words, whose mean context is what all contexts have in common
_SPACE_IN_CHINESE = rf"(?<=[{HAN}\]]) (?=[{HAN}\[])"


def _ids_around(corpus: Corpus, position: int, reach: int) -> tuple[Longs, int]:
    """Return the ids that are within reach of that position and inside its unit, and its place among them."""
    first = max(0, position - reach)
    ids = corpus.ids[first : position + reach + 1].astype(np.int64)
    centre = position - first
    unit_ends = np.flatnonzero(ids < 0)
    start = int(unit_ends[unit_ends < centre].max(initial=-1)) + 1
    stop = int(unit_ends[unit_ends > centre].min(initial=len(ids)))
    return ids[start:stop], centre - start


def excerpts(corpus: Corpus, positions: Longs, count: int) -> tuple[str, ...]:
    """Return distinct excerpts from around the first of those positions, preferring those with words on both sides."""
    margins: dict[str, int] = {}
    for position in positions[: _CANDIDATES_PER_EXCERPT * count].tolist():
        ids, centre = _ids_around(corpus, position, _EXCERPT_REACH)
        words = [str(corpus.words[word_id]) for word_id in ids.tolist()]
        words[centre] = f"[{words[centre]}]"
        excerpt = re.sub(_SPACE_IN_CHINESE, "", " ".join(words))
        margins[excerpt] = min(_GOOD_MARGIN, centre, len(words) - 1 - centre)
    return tuple(sorted(margins, key=lambda excerpt: -margins[excerpt])[:count])


def _evenly_spaced(positions: Longs, max_count: int) -> Longs:
    return positions[np.linspace(0, len(positions) - 1, min(max_count, len(positions))).astype(np.intp)]


class _ExampleFinder:
    """Searches a corpus for a word's examples when they are first asked for."""

    def __init__(self, senses: Prototypes, corpus: Corpus, per_sense: int) -> None:
        self._senses = senses
        self._corpus = corpus
        self._per_sense = per_sense
        self._cache: dict[int, list[tuple[str, ...]]] = {}
        vocabulary = senses.single.data.vocabulary
        self._row_of_id = np.array([row_of(vocabulary, word) for word in corpus.words])
        if (self._row_of_id == len(senses.words)).all():
            raise InputError(
                f"The senses know none of the corpus's words, such as {corpus.words[0]!r}. "
                "Give the text that they were trained on, or one like it."
            )
        positions = np.linspace(0, len(corpus.ids) - 1, _BACKGROUND_USES).astype(np.int64)
        self._background = self._contexts_at(positions[corpus.ids[positions] >= 0]).mean(axis=0)

    def __call__(self, row: int, sense_count: int) -> list[tuple[str, ...]]:
        """Return the examples of each sense of the word in that row."""
        if row not in self._cache:
            self._cache[row] = self._search(row, sense_count)
        return self._cache[row]

    def _contexts_at(self, positions: Longs) -> Floats:
        contexts = []
        for position in positions.tolist():
            ids, centre = _ids_around(self._corpus, position, REACH)
            contexts.append(self._senses._contexts.describe(self._row_of_id[ids], centre))
        return np.array(contexts)

    def _search(self, row: int, sense_count: int) -> list[tuple[str, ...]]:
        word_ids = np.flatnonzero(self._row_of_id == row)  # several spellings may fold to one row
        if not len(word_ids):
            return [()] * sense_count
        uses = [start + np.flatnonzero(np.isin(ids, word_ids)) for start, ids in spans(self._corpus.ids)]
        positions = _evenly_spaced(np.concatenate(uses), _MAX_USES)
        contexts = self._contexts_at(positions)
        use_senses = np.array([self._senses._likeliest_sense(row, context) for context in contexts])
        uses_by_sense = clearest_uses(contexts, self._background, use_senses, sense_count)
        return [excerpts(self._corpus, positions[sense_uses], self._per_sense) for sense_uses in uses_by_sense]


@draws_progress
def with_examples(
    senses: Prototypes,
    source: Corpus | Source,
    *,
    examples: int = 2,
    progress: ProgressOption = None,
    **reading: Any,
) -> Prototypes:
    """Give senses their clearest uses in a corpus as examples.

    Args:
        senses: From `train` or `load`. They are not changed.
        source: A `Corpus`, or anything that `Corpus.read` takes. It need not be the text that they were trained on.
        examples: How many to give for each sense, at most.
        progress: True for a bar, or a function to call with a `Progress` while the corpus is read.
        reading: Options of `Corpus.read`. By default the text is split and folded as that of the senses was.

    Returns:
        The same senses, in which each `Sense` has `examples` from the corpus. Saving them stores none of it.

    Raises:
        SettingsError: The senses are atoms, or an argument makes no sense.
        InputError: The corpus cannot be read, or has none of the senses' words.

    Example:
        >>> senses = wv.senses.with_examples(wv.senses.load("corpus.senses"), ["a small boat on the lake"])
        >>> [example for sense in senses.senses("small") for example in sense.examples]
        ['a [small] boat on the lake']
    """
    refuse_unknown_options(with_examples, reading)
    if not isinstance(senses, Prototypes):
        raise SettingsError("Only prototypes, from `wv.senses.train`, have examples in a corpus. Atoms have none.")
    examples = require_whole("examples", examples, 1, MAX_EXAMPLES)
    if not isinstance(source, Corpus):
        reading = reading | {"tokenizer": tokenizer_for(senses.single, reading.get("tokenizer"))}
    corpus = respell(as_corpus(source, reading, progress), senses.single)
    return senses._with_example_finder(_ExampleFinder(senses, corpus, examples))
