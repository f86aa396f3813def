"""What `wordvane embed` counts as its vectors pass, for its summary."""

from array import array
from typing import TYPE_CHECKING, Any

from wordvane._util.wording import count

if TYPE_CHECKING:
    from wordvane.embeddings.search import Floats
    from wordvane.sources.row_reader import RowBatch

_LOW_COVERAGE = 0.5  # below this, the model is probably for another language, or the column is the wrong one


class EmbeddingTally:
    """Running counts of texts.

    Args:
        counts_repeats: Whether to look for repeated ids. That takes 8 bytes for each text.

    Attributes:
        texts: All of them.
        dim: The numbers in a vector.
        zeros: Those whose vector is all zeros.
        empty: Those of the zeros that are missing, or have nothing but spaces.
        missing_ids: Those without an id.
    """

    def __init__(self, *, counts_repeats: bool) -> None:
        self.texts = 0
        self.dim = 0
        self.zeros = 0
        self.empty = 0
        self.missing_ids = 0
        self._total_coverage = 0.0
        self._counts_repeats = counts_repeats
        self._id_hashes = array("q")

    def add(self, rows: "RowBatch", vectors: "Floats", coverage: "Floats") -> None:
        """Count the next rows."""
        self.texts += len(vectors)
        self.dim = vectors.shape[1]
        self._total_coverage += float(coverage.sum(dtype=float))
        suspects = (vectors[:, 0] == 0).nonzero()[0]
        zero_texts = [rows.texts[row] for row in suspects[~vectors[suspects].any(axis=1)].tolist()]
        self.zeros += len(zero_texts)
        self.empty += sum(not (text.strip() if isinstance(text, str) else text) for text in zero_texts)
        if self._counts_repeats:
            # As strings, since 7 and "7" are written alike, and Python's integers -1 and -2 have one hash.
            hashes = [hash(str(row_id)) for row_id in rows.ids if row_id is not None]
            self._id_hashes.extend(hashes)
            self.missing_ids += len(vectors) - len(hashes)

    @property
    def coverage(self) -> float | None:
        """The mean share of a text's tokens that are known, over the texts that are not empty; None if all are."""
        filled = self.texts - self.empty
        return self._total_coverage / filled if filled else None

    def count_repeated_ids(self) -> int:
        """Return how many texts have the id of an earlier one."""
        import numpy as np

        hashes = np.frombuffer(self._id_hashes, np.int64)
        hashes.sort()
        return int(np.count_nonzero(hashes[1:] == hashes[:-1]))

    def summary(self) -> dict[str, Any]:
        """Return the counts, by name."""
        return {
            "texts": self.texts,
            "dim": self.dim,
            "coverage": self.coverage,
            "zeros": self.zeros,
            "empty": self.empty,
            "missing_ids": self.missing_ids,
            "repeated_ids": self.count_repeated_ids(),
        }

    def notes(self) -> list[str]:
        """Return a sentence for each thing that is probably not as the user meant it."""
        notes = []
        if repeated := self.count_repeated_ids():
            notes.append(
                f"Repeated ids: {count(repeated, 'row')}. All are written; opened as a model, an id has its first row."
            )
        if self.missing_ids:
            notes.append(
                f"Missing ids: {count(self.missing_ids, 'row')}. All are written; opened as a model, they are left out."
            )
        if self.coverage is None:
            notes.append("Every text is empty. Check the file, and the `column` of a table.")
        elif self.coverage < _LOW_COVERAGE:
            notes.append("The model lacks most of these words. Check that it is for their language.")
        return notes
