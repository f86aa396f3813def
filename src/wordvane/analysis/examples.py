"""`wordvane.find_examples`: a sentence that uses each word, as the corpus has it.

Tokenizing a whole corpus would be slow. So a regular expression first finds the lines that have a word's letters, and
only their sentences are tokenized, to see whether the letters are that word.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from wordvane._util.hints import hints_keywords
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import as_query_list
from wordvane.errors import SettingsError
from wordvane.sources.documents import DocumentReader, Source
from wordvane.sources.sentences import BETWEEN_SENTENCES, paragraph_blocks
from wordvane.sources.table import Column, Where
from wordvane.text.chinese import has_dense_script
from wordvane.text.phrases import PHRASE_DELIMITER
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.uses import spellings_of
from wordvane.text.vocabulary import Key, as_key, is_key

_MIN_TOKENS = 6  # for a sentence to show a word in use; a shorter one serves only if there is no other
_MAX_SHORT_SENTENCES = 50  # that are passed over in search of a longer one
_CONTEXT_CHARACTERS = 80  # shown on each side of the word; half as many in a dense script such as Chinese
_MAX_WORD_LENGTH = 20  # how far a cut is moved, at most, so that it falls between words


@hints_keywords
def find_examples(
    model: Embeddings,
    words: Iterable[Key],
    source: Source,
    *,
    column: Column | Sequence[Column] | None = None,
    where: Where | None = None,
    plain: bool = False,
    encoding: str | None = None,
    encoding_errors: str = "strict",
) -> dict[Key, str]:
    """Find the first full sentence that uses each word. The search stops once every word has one.

    Args:
        model: The model, whose tokenizer decides what counts as the word.
        words: One word or several.
        source: The text to search: anything that `Corpus.read` takes.
        column: The name or number of a table's column of text, or several, as in `Corpus.read`.
        where: Which rows of a table to search, as in `Corpus.read`.
        plain: Read files as plain text, even if they look like tables or markup, as in `Corpus.read`.
        encoding: The encoding of files that have no byte-order mark; UTF-8 by default.
        encoding_errors: What to do with bytes that are not in that encoding, as in `Corpus.read`.

    Returns:
        A sentence for each of the words that `source` has. A long one is clipped around the word. One of under six
        tokens is given only if no longer one is found.

    Raises:
        InputError: The source cannot be read.
        SettingsError: A word is neither a string nor an integer id.

    Example:
        >>> model = wv.Embeddings(["art", "bank"], np.eye(2), tokenizer=wv.Tokenizer())
        >>> text = "The party started late that evening. Modern art is there for all of us."
        >>> wv.find_examples(model, ["art", "bank"], [text])
        {'art': 'Modern art is there for all of us.'}
    """
    require_model(model)
    words = as_query_list(words)
    for word in words:
        if not is_key(word):
            raise SettingsError(f"A word is a string or an integer id, not {word!r:.60}.")
    spellings = {word: model.spelling(word) for word in words}
    finder = _ExampleFinder(model, spellings.values())
    are_ids = bool(model.tokenizer and model.tokenizer.kind == "items")
    reader = DocumentReader(encoding, encoding_errors, column, plain, are_ids, where=where)
    for block in paragraph_blocks(reader, source):
        finder.search(block)
        if finder.is_finished:
            break
    return {word: finder.examples[spelling] for word, spelling in spellings.items() if spelling in finder.examples}


class _ExampleFinder:
    """Searches one block of text after another for sentences that use the words.

    Attributes:
        examples: The best sentence so far for each word that has been seen.
    """

    def __init__(self, model: Embeddings, words: Iterable[Key]) -> None:
        self._model = model
        self._tokenizer = model.tokenizer or Tokenizer()
        self._patterns = {word: self._compile_pattern(word) for word in words}  # of the words that are still sought
        self._short_sentences = Counter[Key]()
        self.examples: dict[Key, str] = {}

    @property
    def is_finished(self) -> bool:
        """Whether no word is still sought."""
        return not self._patterns

    def search(self, block: str) -> None:
        """Look in a block of lines for each word that is still sought."""
        lines = block.split("\n")
        folded_block = self._fold(block)
        for word, pattern in list(self._patterns.items()):
            for sentence in self._candidate_sentences(pattern, lines, folded_block):
                if self._consider(word, sentence, pattern):
                    del self._patterns[word]
                    break

    def _fold(self, text: str) -> str:
        """Return the text as patterns are matched against it. It keeps its line breaks."""
        return self._tokenizer.fold(text).lower()

    def _compile_pattern(self, word: Key) -> re.Pattern[str]:
        """Return a pattern that finds the word, or one of its aliases, in folded text."""
        return re.compile("|".join(map(self._pattern_of_spelling, spellings_of(word, self._tokenizer))))

    def _pattern_of_spelling(self, word: Key) -> str:
        """Return a pattern that finds the word's letters in folded text. A phrase's parts may stand apart."""
        folded = self._fold(str(word))
        parts = folded.split(PHRASE_DELIMITER) if self._model.data.vocabulary.phrases else [folded]
        first = re.escape(parts[0])
        rest = "".join(rf"[\W_]*{re.escape(part)}" for part in parts[1:])
        if has_dense_script(str(word)):
            return first + rest
        # No letter may come before or after. The look-behind comes second, as a search is faster from a literal.
        return rf"{first}(?<![a-z]{first}){rest}(?![a-z])"

    def _candidate_sentences(self, pattern: re.Pattern[str], lines: Sequence[str], folded_block: str) -> Iterator[str]:
        """Yield the sentences of a block that the pattern is found in, in order."""
        line_start = 0  # in the folded block
        line_number = 0
        while match := pattern.search(folded_block, line_start):
            line_number += folded_block.count("\n", line_start, match.start())
            for sentence in BETWEEN_SENTENCES.split(lines[line_number]):
                if pattern.search(self._fold(sentence)):
                    yield sentence
            line_end = folded_block.find("\n", match.start())
            if line_end < 0:
                return
            line_start = line_end + 1
            line_number += 1

    def _consider(self, word: Key, sentence: str, pattern: re.Pattern[str]) -> bool:
        """Keep the sentence if it is the best for the word so far. Return whether the search for that word is over."""
        model = self._model
        tokens = [as_key(model, token) for token in model.data.vocabulary.split(sentence, self._tokenizer)]
        if word not in tokens:
            return False
        if len(tokens) >= _MIN_TOKENS:
            self.examples[word] = self._clip(sentence, pattern)
            return True
        if word not in self.examples:
            self.examples[word] = self._clip(sentence, pattern)
        self._short_sentences[word] += 1
        return self._short_sentences[word] > _MAX_SHORT_SENTENCES

    def _clip(self, sentence: str, pattern: re.Pattern[str]) -> str:
        """Return the sentence on one line. If it is long, only the part around the word, with … where it is cut."""
        sentence = " ".join(sentence.split())
        context = _CONTEXT_CHARACTERS // 2 if has_dense_script(sentence) else _CONTEXT_CHARACTERS
        max_length = 3 * context
        match = pattern.search(self._fold(sentence))
        if not match or len(sentence) <= max_length:
            return sentence[:max_length]

        start = max(0, match.start() - context)
        space = sentence.find(" ", start, start + _MAX_WORD_LENGTH)
        if start > 0 and space >= 0:
            start = space + 1
        stop = match.end() + context
        space = sentence.find(" ", stop, stop + _MAX_WORD_LENGTH)
        if space >= 0:
            stop = space
        before = "…" if start > 0 else ""
        after = "…" if stop < len(sentence) else ""
        return before + sentence[start:stop] + after
