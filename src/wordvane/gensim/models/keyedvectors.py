"""As `gensim.models.keyedvectors`."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from wordvane._io.compressing import packing
from wordvane._io.endings import ending_inside, refuse_promise
from wordvane._io.outputs import PathLike
from wordvane.embeddings.directions import no_direction, total
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.lookup import several
from wordvane.embeddings.search import Floats, normalized, top_rows
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation.reading import AnalogySet, SimilaritySet, read_set
from wordvane.evaluation.scoring import Matcher, mark_analogies, pair_cosines
from wordvane.formats import word2vec_text
from wordvane.formats.exporting import export
from wordvane.formats.loading import load_embeddings
from wordvane.gensim.keyed import Keyed
from wordvane.sources.decoding import read_text
from wordvane.text.vocabulary import Key, is_key

Neighbours = list[tuple[Key, float]] | Floats  # all the scores, if `topn` is None

# Scripts give `save` these endings to mean "the file that `load` opens", and must go on working.
_USUAL_IN_SCRIPTS = (".kv", ".pkl", ".pickle", ".txt", ".vec")


def _listed(queries: Any) -> list[Any]:
    return [] if queries is None else several(queries)


def _with_weight(query: Any, sign: int) -> tuple[Any, Any]:
    is_pair = isinstance(query, tuple | list) and len(query) == 2 and not isinstance(query[0], float)
    return (query[0], query[1]) if is_pair else (query, sign)


def save_native(model: Embeddings, path: PathLike) -> None:
    """What gensim's `save` methods do here. As there, the file is compressed if its name says so."""
    if (ending := ending_inside(path)) not in _USUAL_IN_SCRIPTS:
        advice = "End the name in .model, or use save_word2vec_format"
        refuse_promise(path, ending, "in wordvane's own format", advice)
    export(model, path, "wordvane")


class KeyedVectors(Keyed):
    """gensim's queries and files, with its arguments and its results."""

    def _vector(self, query: Any, norm: bool = True) -> Floats:
        """A key's is at length 1; a given one is as it is."""
        return self.get_vector(query, norm) if is_key(query) else np.asarray(query, np.float32)

    def _require_direction(self, queries: list[Any]) -> None:
        """Raise if the queries' vectors are all zeros or cancel, for a method that has no empty answer to give."""
        vectors = np.array([self._vector(query) for query in queries])
        if not total(vectors).any():
            raise no_direction(queries, vectors)

    def _best(self, scores: Floats, queries: list[Any], topn: int | None) -> Neighbours:
        if topn is None:
            return scores
        own = [row for query in queries if is_key(query) and 0 <= (row := self.get_index(query, -1)) < len(scores)]
        scores[own] = -np.inf
        return [(self.index_to_key[row], float(scores[row])) for row in top_rows(scores, topn)] if topn > 0 else []

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        *,
        restrict_vocab: int | None = None,
        indexer: object = None,
    ) -> Neighbours:
        """Each query is a key or a vector, or a pair of one and its weight. The search is exact, whatever `indexer`."""
        sides = ((positive, 1), (negative, -1))
        weighted = [_with_weight(query, sign) for given, sign in sides for query in _listed(given)]
        if not weighted:
            raise SettingsError("Give at least one word to find neighbours for.")
        pooled = total(np.array([np.float32(weight) * self._vector(query) for query, weight in weighted]))
        if topn is not None and not pooled.any():  # no word is nearer than another
            return []
        scores = self._index.part(0, restrict_vocab or len(self)).scores(pooled[None])[0]
        return self._best(scores, [query for query, _ in weighted], topn)

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Neighbours:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None) -> Neighbours:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Floats, topn: int | None = 10, restrict_vocab: int | None = None) -> Neighbours:
        return self.similar_by_key(np.asarray(vector, np.float32), topn, restrict_vocab)

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        added, subtracted = _listed(positive), _listed(negative)
        if not added:
            raise SettingsError("Give at least one positive word.")
        vectors = np.array([self._vector(query) for query in added + subtracted])
        terms = normalized(np.concatenate([vectors[: len(added)], -vectors[len(added) :]]))
        if topn is not None and not total(terms).any():  # no word is nearer than another
            return []
        near = (1 + self._index.scores(vectors)) / 2
        scores = near[: len(added)].prod(axis=0) / (near[len(added) :].prod(axis=0) + np.float32(1e-6))
        return self._best(scores[:restrict_vocab], added + subtracted, topn)

    @staticmethod
    def cosine_similarities(vector_1: Floats, vectors_all: Floats) -> Floats:
        return np.asarray(
            normalized(np.asarray(vectors_all, np.float32)) @ normalized(np.asarray(vector_1, np.float32))
        )

    def similarity(self, w1: Key, w2: Key) -> np.float32:
        return np.float32(normalized(self._vector(w1)) @ normalized(self._vector(w2)))

    def distance(self, w1: Key, w2: Key) -> np.float32:
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Sequence[Key] = ()) -> Floats:
        return 1 - self.cosine_similarities(
            self._vector(word_or_vector), self[other_words] if len(other_words) else self.vectors
        )

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        distances, own = self.distances(key1), self.get_index(key1)
        return [
            self.index_to_key[row] for row in np.flatnonzero(distances < distances[self.get_index(key2)]) if row != own
        ]

    def rank(self, key1: Key, key2: Key) -> int:
        self._require_direction([key1])
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        self._require_direction([key1])
        return keys_list[int(self.distances(key1, keys_list).argmin())]

    def get_mean_vector(
        self,
        keys: Sequence[Any],
        weights: Sequence[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        if not len(keys) or (weights is not None and len(weights) != len(keys)):
            raise SettingsError("A mean needs at least one key, and as many weights as keys.")
        used = [i for i, key in enumerate(keys) if not (ignore_missing and is_key(key) and key not in self)]
        shares = np.array([1 if weights is None else weights[i] for i in used], np.float32)
        vectors = np.array([self._vector(keys[i], pre_normalize) for i in used], np.float32)
        mean: Floats = shares @ vectors.reshape(-1, self.vector_size) / (np.abs(shares).sum() or np.float32(1))
        return normalized(mean) if post_normalize else mean

    def get_sentence_vector(self, sentence: Sequence[Key]) -> Floats:
        return self.get_mean_vector(sentence)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> np.float32:
        first, second = (self.get_mean_vector(words, pre_normalize=False, post_normalize=True) for words in (ws1, ws2))
        return np.float32(first @ second)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        known = [word for word in words if word in self]
        mean = self.get_mean_vector(known)
        self._require_direction(known)
        return known[int(self.distances(mean, known).argmax())]

    def wmdistance(self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True) -> float:
        """The least total distance that moves one text's words onto the other's; infinite if one has no known word."""
        from scipy import optimize, sparse, spatial

        bags = [Counter(word for word in document if word in self) for document in (document1, document2)]
        if not all(bags):
            return math.inf
        costs = spatial.distance.cdist(*([self._vector(word, norm) for word in bag] for bag in bags))  # type: ignore[call-overload]
        rows, columns = costs.shape
        sums = [
            sparse.kron(sparse.eye(rows), np.ones((1, columns))),
            sparse.kron(np.ones((1, rows)), sparse.eye(columns)),
        ]
        shares = [count / bag.total() for bag in bags for count in bag.values()]
        flows: Any = sparse.vstack(sums)
        return float(optimize.linprog(costs.ravel(), A_eq=flows, b_eq=shares).fun or 0)

    def _matcher(self, restrict_vocab: int, case_insensitive: bool) -> Matcher:
        return Matcher(self.to_embeddings(), restrict_vocab, not case_insensitive, compose=False)

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str | None = None,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's results, and the percentage of unknown pairs. The delimiter is found by itself."""
        from scipy import stats

        if not isinstance(found := read_set(pairs, encoding), SimilaritySet):
            raise InputError(f"{pairs} holds analogies. Use evaluate_word_analogies.")
        cosines = pair_cosines(found, self._matcher(restrict_vocab, case_insensitive))
        used = [
            (pair[2], cosine or 0)
            for pair, cosine in zip(found.pairs, cosines, strict=True)
            if cosine is not None or dummy4unknown
        ]
        if len(used) < 2:
            raise SettingsError(f"The model knows under two of the pairs in {pairs}.")
        human, ours = np.transpose(used)
        return stats.pearsonr(human, ours), stats.spearmanr(human, ours), 100 * cosines.count(None) / len(cosines)

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[float, list[dict[str, Any]]]:
        """The accuracy, and each section's `correct` and `incorrect` questions; the last section is all of them."""
        if not isinstance(found := read_set(analogies), AnalogySet):
            raise InputError(f"{analogies} holds pairs. Use evaluate_word_pairs.")
        matcher, sections = self._matcher(restrict_vocab, case_insensitive), list[dict[str, Any]]()
        total: dict[str, Any] = {"section": "Total accuracy", "correct": [], "incorrect": []}
        for name, questions in found.sections.items():
            marks = dict(mark_analogies(questions, matcher, "3cosadd"))
            sections.append({"section": name, "correct": [], "incorrect": []})
            for question in questions if dummy4unknown else filter(marks.__contains__, questions):
                for section in (sections[-1], total):
                    spelt = tuple(map(str.upper, question)) if case_insensitive else question
                    section["correct" if marks.get(question) else "incorrect"].append(spelt)
        return len(total["correct"]) / max(1, len(total["correct"]) + len(total["incorrect"])), [*sections, total]

    def save(self, fname_or_handle: PathLike, **_side_files: object) -> None:
        """Write wordvane's native file, and not a pickle."""
        save_native(self.to_embeddings(), fname_or_handle)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Open any file that `wordvane.load` does."""
        return cls.from_embeddings(load_embeddings(fname))

    def save_word2vec_format(
        self, fname: PathLike, fvocab: PathLike | None = None, binary: bool = False, *, write_header: bool = True
    ) -> None:
        if binary and not write_header:
            raise SettingsError("The binary format cannot be read without its header. Leave write_header on.")
        if binary:
            export(self.to_embeddings(), fname, "word2vec-binary")
        else:
            with packing(fname) as file:
                word2vec_text.write(self.to_embeddings(), file, write_header, spaces=True)
            if any(" " in str(key) for key in self.index_to_key):  # as node2vec's edges have
                warnings.warn(f"{fname} has keys with spaces, which wordvane reads and gensim does not.", stacklevel=2)
        if fvocab is not None:
            with packing(fvocab) as file:
                lines = "".join(f"{key} {self.get_vecattr(key, 'count')}\n" for key in self.index_to_key)
                file.write(lines.encode("utf-8", "surrogateescape"))

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        encoding: str | None = None,
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: object = np.float32,
        no_header: bool = False,
    ) -> Self:
        """The content tells `binary` and `no_header`. Words that are not valid text keep their bytes."""
        vectors = cls.from_embeddings(load_embeddings(fname, encoding=encoding, limit=limit or None))
        if fvocab is not None:
            counts = dict(
                re.findall(r"^(.*) (\d{1,18})$", read_text(fvocab, encoding, "surrogateescape"), re.MULTILINE)
            )
            vectors.counts = np.array([max(1, int(counts.get(key, 1))) for key in vectors.index_to_key])
        return vectors
