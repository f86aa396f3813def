"""Within a document, a name tends to keep its type: the Smith of "John Smith said" is the Smith of a headline."""

from collections.abc import Sequence

import numpy as np

from wordvane.embeddings.search import Floats
from wordvane.tagger.crf import Doubles

_VOTE_WEIGHT = 3.0  # what a word's other uses add to a type's scores, if they are many and are sure of it


def document_votes(
    marginals: Doubles, tags: Sequence[str], sentences: Sequence[Sequence[str]], documents: Sequence[int]
) -> Floats:
    """Return what to add to the scores of capitalized tokens, from the word's other uses in its document.

    Args:
        marginals: (tokens, tags): each tag's probability at each token.
        tags: The tags' names.
        sentences: The tokens.
        documents: Each sentence's document.

    Returns:
        (tokens, tags). A tag gets votes by the probability of its type at the other uses, in any letter case.
    """
    group_numbers: dict[tuple[int, str], int] = {}  # a group is one word's uses in one document
    groups = []
    token_weights = []
    for document, tokens in zip(documents, sentences, strict=True):
        for token in tokens:
            groups.append(group_numbers.setdefault((document, token.lower()), len(group_numbers)))
            token_weights.append(_VOTE_WEIGHT if token[:1].isupper() else 0.0)
    group = np.array(groups)

    has_same_type = np.array([[tag[2:] == other[2:] for other in tags] for tag in tags], float)  # (tags, tags)
    own_votes = marginals @ has_same_type  # (tokens, tags): the probability of each tag's type
    group_votes = np.stack([np.bincount(group, column) for column in own_votes.T], axis=1)  # (groups, tags)
    weights = np.array(token_weights) / np.bincount(group)[group]
    return np.asarray((group_votes[group] - own_votes) * weights[:, None], np.float32)
