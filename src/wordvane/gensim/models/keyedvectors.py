"""`KeyedVectors`, where `gensim.models.keyedvectors` has it. Its base classes have the lookups and the queries."""

import re
import warnings
from typing import Any, Self

import numpy as np

from wordvane._io.compressing import open_compressed
from wordvane._io.endings import ending_inside, refuse_promise
from wordvane._io.outputs import PathLike
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation.matching import Matcher
from wordvane.evaluation.scoring import mark_analogies, pair_cosines
from wordvane.evaluation.word_sets import AnalogySet, SimilaritySet, read_set
from wordvane.formats import word2vec_text
from wordvane.formats.exporting import export
from wordvane.formats.loading import load_embeddings
from wordvane.gensim.loading import open_model, take_rows, take_table
from wordvane.gensim.queries import VectorQueries
from wordvane.sources.decoding import read_text

__all__ = ["KeyedVectors"]

# Scripts give `save` these endings to mean "the file that `load` opens", and must go on working.
_ENDINGS_USUAL_IN_SCRIPTS = (".kv", ".pkl", ".pickle", ".txt", ".vec")
_KEY_AND_COUNT = re.compile(r"^(.*) (\d{1,18})$", re.MULTILINE)  # a line of word2vec's vocabulary file


def save_native(model: Embeddings, path: PathLike) -> None:
    """Write wordvane's own format, for gensim's `save` methods. As there, it is compressed if its name says so."""
    ending = ending_inside(path)
    if ending not in _ENDINGS_USUAL_IN_SCRIPTS:
        advice = "End the name in .model, or use save_word2vec_format"
        refuse_promise(path, ending, "in wordvane's own format", advice)
    export(model, path, "wordvane")


class KeyedVectors(VectorQueries):
    """Keys with their vectors, which can be queried and changed as gensim's can. It starts empty.

    Args:
        vector_size: How many numbers a vector has.
        count: Ignored. gensim reserves so many rows, and here room is made as keys are added.
        dtype: Ignored: vectors are always float32.

    Attributes:
        vector_size: How many numbers a vector has.
        vectors: A row for each key. After writing into it, call `fill_norms`.
        index_to_key: The keys, in the order of their rows.
        key_to_index: Each key's row.

    Raises:
        SettingsError: If `vector_size` is not a whole number, or is negative.

    Example:
        >>> from wordvane.gensim.models import KeyedVectors
        >>> vectors = KeyedVectors(2)
        >>> vectors["cat"] = [1, 0]
        >>> "cat" in vectors, vectors["cat"]
        (True, array([1., 0.], dtype=float32))
    """

    def _matcher(self, restrict_vocab: int, case_insensitive: bool) -> Matcher:
        """What finds a test set's words among the keys. As in gensim, it makes no vector from n-grams."""
        return Matcher(self._to_embeddings(self.vectors), restrict_vocab, not case_insensitive, compose=False)

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str | None = None,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        r"""Correlate the cosines of pairs of words with people's ratings of their similarity.

        Args:
            pairs: A file with two words and a rating on each line.
            delimiter: Ignored: it is found from the file.
            encoding: That of the file, if it is not UTF-8.
            restrict_vocab: Only so many of the first keys count as known.
            case_insensitive: Match words whatever their capitals.
            dummy4unknown: Give a pair with an unknown word the cosine 0, in place of leaving it out.

        Returns:
            SciPy's results for Pearson's and for Spearman's correlation, and the percentage of pairs that have an
            unknown word.

        Raises:
            InputError: If the file cannot be read, or holds no pairs.
            SettingsError: If fewer than two pairs can be scored.

        Example:
            >>> from pathlib import Path
            >>> _ = Path("pairs.tsv").write_text("cat\tdog\t8\ndog\tcar\t2\ncat\tcar\t1\ncat\tcow\t6\n")
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> pearson, spearman, unknown = vectors.evaluate_word_pairs("pairs.tsv")
            >>> print(f"{spearman.statistic:.2f}, with {unknown:.0f}% unknown")
            1.00, with 25% unknown
        """
        from scipy import stats

        similarity_set = read_set(pairs, encoding)
        if not isinstance(similarity_set, SimilaritySet):
            raise InputError(f"{pairs} holds analogies. Use evaluate_word_analogies.")
        all_cosines = pair_cosines(similarity_set, self._matcher(restrict_vocab, case_insensitive))

        ratings = []
        cosines = []
        for (_, _, rating), cosine in zip(similarity_set.pairs, all_cosines, strict=True):
            if cosine is not None or dummy4unknown:
                ratings.append(rating)
                cosines.append(cosine or 0.0)
        if len(ratings) < 2:
            raise SettingsError(f"The model knows under two of the pairs in {pairs}.")
        percent_unknown = 100 * all_cosines.count(None) / len(all_cosines)
        return stats.pearsonr(ratings, cosines), stats.spearmanr(ratings, cosines), percent_unknown

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[float, list[dict[str, Any]]]:
        r"""Answer a file of analogies by 3CosAdd (Mikolov et al. 2013).

        Args:
            analogies: A file with four words on each line. A line such as ": capitals" starts a section.
            restrict_vocab: Only so many of the first keys count as known, and can be answers.
            case_insensitive: Match words whatever their capitals. The questions are then returned in capitals.
            dummy4unknown: Count a question with an unknown word as wrong, in place of leaving it out.

        Returns:
            The share of right answers, and a dictionary for each section: its name under "section", and its questions
            under "correct" and "incorrect". The last section, "Total accuracy", has all questions.

        Raises:
            InputError: If the file cannot be read, or holds no analogies.

        Example:
            >>> from pathlib import Path
            >>> _ = Path("questions.txt").write_text(": royalty\nman woman king queen\n")
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["man", "woman", "king", "queen"], [[1, 0], [-1, 0], [1, 1], [-1, 1]])
            >>> accuracy, sections = vectors.evaluate_word_analogies("questions.txt")
            >>> accuracy, sections[0]["correct"]
            (1.0, [('MAN', 'WOMAN', 'KING', 'QUEEN')])
        """
        analogy_set = read_set(analogies)
        if not isinstance(analogy_set, AnalogySet):
            raise InputError(f"{analogies} holds pairs. Use evaluate_word_pairs.")
        matcher = self._matcher(restrict_vocab, case_insensitive)

        sections = []
        total: dict[str, Any] = {"section": "Total accuracy", "correct": [], "incorrect": []}
        for name, questions in analogy_set.sections.items():
            is_right = dict(mark_analogies(questions, matcher, "3cosadd"))  # only of questions whose words are known
            section: dict[str, Any] = {"section": name, "correct": [], "incorrect": []}
            for question in questions:
                if question in is_right or dummy4unknown:
                    outcome = "correct" if is_right.get(question) else "incorrect"
                    words = tuple(map(str.upper, question)) if case_insensitive else question
                    section[outcome].append(words)
                    total[outcome].append(words)
            sections.append(section)
        asked = len(total["correct"]) + len(total["incorrect"])
        return len(total["correct"]) / max(1, asked), [*sections, total]

    def save(self, fname_or_handle: PathLike, **options: object) -> None:
        """Write wordvane's own format, and not a pickle. gensim cannot open it; for that, use `save_word2vec_format`.

        Args:
            fname_or_handle: The path. An open file is refused. An ending such as .gz compresses it.
            **options: Ignored. They tell gensim how to pickle, and which arrays to keep in files of their own.

        Raises:
            SettingsError: If it is no path, or its ending promises another format, such as .csv.
            OutputError: If the file cannot be written.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.save("vectors.kv")
        """
        save_native(self._to_embeddings(self.vectors), fname_or_handle)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Open the word vectors of any model's file: gensim's, wordvane's or another tool's. No pickled code is run.

        Args:
            fname: The path.
            mmap: "r" leaves the vectors in the file, read-only, so that processes share them. "c" and "r+" also let
                this process write into its own view of them. The file is never changed. Methods that change vectors
                work on a private copy.

        Returns:
            The vectors, even if the file holds a whole model.

        Raises:
            InputError: If the file cannot be read, or holds no word vectors. If it is missing, that is also a
                `FileNotFoundError`.

        Example:
            >>> wv.gensim.KeyedVectors.load("corpus.wv").vector_size
            20
        """
        return cls._from_loaded(open_model(fname, mmap), mmap)

    @classmethod
    def _from_loaded(cls, model: Embeddings, mmap: str | None = None) -> Self:
        """Do as `from_embeddings` does, without copies, for a model that was just loaded and has no other user."""
        vectors = cls(model.dim)
        vectors._take_queries_of(model, take_table(model.vectors, mmap), take_rows(model))
        return vectors

    def save_word2vec_format(
        self, fname: PathLike, fvocab: PathLike | None = None, binary: bool = False, *, write_header: bool = True
    ) -> None:
        """Write the keys and vectors in word2vec's format, which most tools read.

        It warns if a text file gets a key with a space in it, which gensim could not read back.

        Args:
            fname: The path. An ending such as .gz compresses it.
            fvocab: The path of a second file, which gets each key with its count.
            binary: Write the binary format, and not text.
            write_header: Start with a line that has the numbers of keys and of dimensions. Only text can do without.

        Raises:
            SettingsError: If `binary` is to have no header.
            OutputError: If a file cannot be written, or the format cannot hold a key.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.save_word2vec_format("vectors.txt")
            >>> len(wv.gensim.KeyedVectors.load_word2vec_format("vectors.txt"))
            3
        """
        if binary and not write_header:
            raise SettingsError("The binary format cannot be read without its header. Leave write_header on.")
        if binary:
            export(self._to_embeddings(self.vectors), fname, "word2vec-binary")
        else:
            with open_compressed(fname) as file:
                word2vec_text.write(self._to_embeddings(self.vectors), file, write_header, spaces=True)
            if any(" " in str(key) for key in self.index_to_key):  # as node2vec's edges have
                warnings.warn(f"{fname} has keys with spaces, which wordvane reads and gensim does not.", stacklevel=2)
        if fvocab is not None:
            lines = "".join(f"{key} {self.get_vecattr(key, 'count')}\n" for key in self.index_to_key)
            with open_compressed(fvocab) as file:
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
        """Open a file of word2vec's or GloVe's, whose format is found from its content.

        Args:
            fname: The path. The file may be compressed.
            fvocab: A file with a key and its count on each line. A key that it lacks has the count 1.
            binary: Ignored: the content shows it.
            encoding: That of the keys, if it is not UTF-8.
            unicode_errors: Ignored: a key that is not valid text keeps its bytes.
            limit: Read only so many of the first keys.
            datatype: Ignored: vectors are always float32.
            no_header: Ignored: the content shows it.

        Returns:
            The vectors.

        Raises:
            InputError: If a file cannot be read, or holds no word vectors.
            SettingsError: If `limit` is negative, or `encoding` is unknown.

        Example:
            >>> wv.export(wv.Embeddings(["cat", "dog"], [[1, 0], [4, 3]]), "vectors.bin", "word2vec-binary")
            >>> wv.gensim.KeyedVectors.load_word2vec_format("vectors.bin", binary=True, limit=1).index_to_key
            ['cat']
        """
        vectors = cls._from_loaded(load_embeddings(fname, encoding=encoding, limit=limit or None))
        if fvocab is not None:
            counts = dict(_KEY_AND_COUNT.findall(read_text(fvocab, encoding, "surrogateescape")))
            vectors.counts = np.array([max(1, int(counts.get(key, 1))) for key in vectors.index_to_key])
        return vectors
