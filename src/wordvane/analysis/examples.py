"""`wordvane.find_examples`: a sentence that uses each word, as the corpus has it."""

import re
from collections.abc import Iterable, Sequence

from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import several
from wordvane.errors import SettingsError
from wordvane.sources.delimited import Column
from wordvane.sources.documents import Opener, Source
from wordvane.sources.sentences import BETWEEN_SENTENCES, paragraph_blocks
from wordvane.text.chinese import has_dense_script
from wordvane.text.phrases import JOINT
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key, as_key, is_key

_ENOUGH_WORDS = 6  # for a sentence to show a word in use; a shorter one serves only if there is no other
_MOST_SHORT_ONES = 50  # that are passed over
_REACH = 80  # characters shown on each side of the word


class _Search:
    def __init__(self, model: Embeddings) -> None:
        self._model, self._tokenizer = model, model.tokenizer or Tokenizer()
        self._short_ones: dict[Key, int] = {}
        self.found: dict[Key, str] = {}

    def folded(self, text: str) -> str:
        return self._tokenizer.fold(text).lower()

    def pattern(self, word: Key) -> re.Pattern[str]:
        """It finds the word's letters in folded text. Whether they are that word, the tokenizer decides."""
        parts = self.folded(str(word)).split(JOINT) if self._model.data.vocabulary.phrases else [self.folded(str(word))]
        first, rest = re.escape(parts[0]), "".join(rf"[\W_]*{re.escape(part)}" for part in parts[1:])
        return re.compile(first + rest if has_dense_script(str(word)) else rf"{first}(?<![a-z]{first}){rest}(?![a-z])")

    def _clipped(self, sentence: str, pattern: re.Pattern[str]) -> str:
        sentence = " ".join(sentence.split())
        found, reach = pattern.search(self.folded(sentence)), _REACH // (1 + has_dense_script(sentence))
        if not found or len(sentence) <= 3 * reach:
            return sentence[: 3 * reach]
        start, stop = max(0, found.start() - reach), found.end() + reach
        start += max(0, sentence[start : start + 20].find(" ") + 1) if start else 0
        stop += max(0, sentence[stop : stop + 20].find(" "))
        return "…" * bool(start) + sentence[start:stop] + "…" * (stop < len(sentence))

    def look(self, word: Key, pattern: re.Pattern[str], lines: Sequence[str], folded: str) -> bool:
        """Whether a good sentence for the word has now been found."""
        at, line, model = 0, 0, self._model
        while found := pattern.search(folded, at):
            line += folded.count("\n", at, found.start())
            for sentence in BETWEEN_SENTENCES.split(lines[line]):
                if not pattern.search(self.folded(sentence)):
                    continue
                tokens = [as_key(model, token) for token in model.data.vocabulary.split(sentence, self._tokenizer)]
                if word in tokens:
                    if len(tokens) >= _ENOUGH_WORDS or word not in self.found:
                        self.found[word] = self._clipped(sentence, pattern)
                    self._short_ones[word] = self._short_ones.get(word, 0) + 1
                    if len(tokens) >= _ENOUGH_WORDS or self._short_ones[word] > _MOST_SHORT_ONES:
                        return True
            if not (at := folded.find("\n", found.start()) + 1):
                break
            line += 1
        return False


def find_examples(
    model: Embeddings,
    words: Iterable[Key],
    source: Source,
    *,
    column: Column | Sequence[Column] | None = None,
    plain: bool = False,
    encoding: str | None = None,
    encoding_errors: str = "strict",
) -> dict[Key, str]:
    """For those of the words that `source` has, the first full sentence with each. The options are `Corpus.read`'s."""
    require_model(model)
    words = several(words)
    if bad := [word for word in words if not is_key(word)]:
        raise SettingsError(f"A word is a string or an integer id, not {bad[0]!r:.60}.")
    search = _Search(model)
    keys = {word: model.spelling(word) for word in words}
    wanted = {key: search.pattern(key) for key in keys.values()}
    are_ids = bool(model.tokenizer and model.tokenizer.kind == "items")
    for block in paragraph_blocks(Opener(encoding, encoding_errors, column, plain, are_ids), source):
        lines, folded = block.split("\n"), search.folded(block)
        wanted = {word: pattern for word, pattern in wanted.items() if not search.look(word, pattern, lines, folded)}
        if not wanted:
            break
    return {word: search.found[key] for word, key in keys.items() if key in search.found}
