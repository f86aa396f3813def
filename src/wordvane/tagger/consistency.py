"""Within a document, a name tends to keep its type: the Smith of "John Smith said" is the Smith of a headline."""

from collections.abc import Sequence

import numpy as np

from wordvane.embeddings.search import Floats
from wordvane.tagger.crf import Numbers

_WEIGHT = 3.0  # what the others add to a type's scores if they are many, and sure of it


def votes(
    chances: Numbers, tags: Sequence[str], sentences: Sequence[Sequence[str]], documents: Sequence[int]
) -> Floats:
    """(tokens, tags): for a capitalized token, by the chances of each type at the word's other uses in any case."""
    numbers: dict[tuple[int, str], int] = {}
    uses = [(document, token) for document, tokens in zip(documents, sentences, strict=True) for token in tokens]
    words = np.array([numbers.setdefault((document, token.lower()), len(numbers)) for document, token in uses])
    own = chances @ np.array([[tag[2:] == other[2:] for other in tags] for tag in tags], float)
    totals = np.stack([np.bincount(words, column) for column in own.T], axis=1)
    shares = _WEIGHT * np.array([token[:1].isupper() for _, token in uses]) / np.bincount(words)[words]
    return np.asarray((totals[words] - own) * shares[:, None], np.float32)
