"""What a tokenizer learns from a sample of its corpus. It does so once, and keeps the result with the model."""

import re
from dataclasses import replace

from wordvane.text.chinese import HAN
from wordvane.text.segmenter import LearntWords
from wordvane.text.tokenizer import Language, Tokenizer
from wordvane.text.unspaced import KANA_LETTERS, THAI, UNSPACED_LANGUAGES, UnspacedLanguage
from wordvane.text.word_learning import learn_words

_CHARACTERS_JUDGED = 50_000  # of the sample, for its language
_PLACES_JUDGED = 100  # over which they are spread

_MIN_KANA_SHARE = 0.25  # of the kana and Chinese characters together. It is a half or more in ordinary Japanese
_MIN_UNSPACED_SHARE = 0.3  # of all letters. It is under a half since English spends more letters on saying the same
# Of all letters. Turkish has about 5% ı and Azerbaijani 3.5%, so this is a corpus of which about half is such text.
_MIN_TURKISH_I_SHARE = 0.02


def needs_sample(tokenizer: Tokenizer) -> bool:
    """Return whether the tokenizer has yet to learn from a corpus."""
    return tokenizer.is_for_prose and tokenizer.rules >= 2 and tokenizer.learnt_words is None


def adapt_to_corpus(tokenizer: Tokenizer, sample: str) -> Tokenizer:
    """Return the tokenizer with the language and the Chinese words of the corpus that `sample` is raw text of.

    A tokenizer that has learnt already comes back as it is. What is decided never depends on what is installed.

    Raises:
        WordvaneError: If the corpus is Japanese or Thai without spaces, and the extra that cuts it is missing.
    """
    if not needs_sample(tokenizer):
        return tokenizer
    excerpts = _spread_excerpts(sample)
    language = tokenizer.language or _judge_language(excerpts)
    segment = tokenizer.segment
    unspaced = UNSPACED_LANGUAGES.get(language)
    if unspaced and tokenizer.kind == "words":
        if segment is None and _is_segmented(excerpts, unspaced):
            segment = False
        if segment is not False:
            unspaced.require_library()
    learnt_words: LearntWords = ()
    if tokenizer.learn_words and tokenizer.kind == "words" and segment is not False and not unspaced:
        learnt_words = learn_words(sample, tokenizer.whole_words, is_raw=bool(segment))
    return replace(tokenizer, language=language, segment=segment, learnt_words=learnt_words)


def describe_language(tokenizer: Tokenizer) -> str | None:
    """Return a sentence on what the tokenizer's language changes, or None if it changes nothing."""
    undo = "`language='other'`"
    if tokenizer.language == "turkish" and not tokenizer.keep_case:
        return f"The text was read as Turkish or Azerbaijani, where I is the capital of ı; {undo} folds I to i."
    if tokenizer.language not in UNSPACED_LANGUAGES or tokenizer.kind != "words":
        return None
    name = tokenizer.language.title()
    if tokenizer.segment is False:
        return f"The text was read as {name} that is segmented already, and keeps its words."
    return f"The text was read as {name}, and cut into words by a dictionary."


def _spread_excerpts(sample: str) -> str:
    """Return the sample if it is short, and otherwise evenly spaced parts of it."""
    if len(sample) <= _CHARACTERS_JUDGED:
        return sample
    step = len(sample) // _PLACES_JUDGED
    size = _CHARACTERS_JUDGED // _PLACES_JUDGED
    return "\n".join(sample[start : start + size] for start in range(0, len(sample), step))


def _count(characters: str, text: str) -> int:
    """Return how many of the text's characters are in a class."""
    return sum(map(len, re.findall(f"[{characters}]+", text)))


def _judge_language(text: str) -> Language:
    """Return the language of most of the text, if it is one that changes how words are found."""
    if text.isascii():
        return "other"
    letters = sum(map(str.isalpha, text))
    turkish_letters = text.count("ı") + text.count("İ")  # the second is for text in capitals
    if turkish_letters > _MIN_TURKISH_I_SHARE * letters and 2 * _count("A-Za-z", text) > letters:
        return "turkish"
    if _count(THAI.letters, text) > _MIN_UNSPACED_SHARE * letters:
        return "thai"
    kana = _count(KANA_LETTERS, text)
    if not kana:
        return "other"
    japanese = kana + _count(HAN, text)
    is_japanese = kana > _MIN_KANA_SHARE * japanese and japanese > _MIN_UNSPACED_SHARE * letters
    return "japanese" if is_japanese else "other"


def _is_segmented(text: str, language: UnspacedLanguage) -> bool:
    """Return whether spaces stand between the words: most letters are in short runs, and most runs beside a space."""
    lengths = list(map(len, language.find_runs(text)))
    in_short_runs = sum(length for length in lengths if length <= language.longest_usual_word)
    spaces = len(re.findall(f"[{language.letters}][ \t\u3000\u200b]", text))
    return 4 * in_short_runs > 3 * sum(lengths) and 2 * spaces > len(lengths)
