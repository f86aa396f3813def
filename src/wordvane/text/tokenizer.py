"""Turning text into words, in four steps.

1. `space_out` puts spaces between the words of Chinese, Japanese or Thai, on the lines that `group_lines_to_segment`
   picks.
2. `Tokenizer.fold` gives the text the form in which words are kept: plain letters, and usually lower case.
3. `find_words` matches the words,
4. and then drops the stop words and merges the aliases.

After the first step, whatever stands between two spaces can be tokenized on its own. `corpus/encoder.py` relies on
that to tokenize each distinct run only once.

A model must go on finding its own words. So a change to any step goes under a new version of the `rules`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, Literal, get_args

from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_choice, require_whole
from wordvane.errors import SettingsError
from wordvane.text import chinese, word_patterns
from wordvane.text.folding import needs_normalizing_to_cut, normalize
from wordvane.text.function_words import STOP_WORDS
from wordvane.text.letter_case import caseless, fold_case
from wordvane.text.segmenter import USER_WORD_MARK, LearntWords, Segmenter, get_segmenter
from wordvane.text.unspaced import JAPANESE, KANA_LETTERS, THAI, UNSPACED_LANGUAGES, space_kana
from wordvane.text.word_patterns import compiled, prose_pattern

Kind = Literal["words", "characters", "whitespace", "items"]
Language = Literal["turkish", "japanese", "thai", "other"]

LATEST_RULES = 2
BREAK = ""  # among words, where punctuation or a stop word stood. No phrase crosses it

_ALIAS_COUNT = 50_000  # in jieba's dictionary: that of a novel's main figure, which outweighs entries like 孔明曰
_CHARACTER = f"([{chinese.HAN}々{KANA_LETTERS}][\u3099\u309a]?)"  # with a kana's voicing mark, if that is apart


@hints_in_methods
@dataclass(frozen=True, eq=False)
class Tokenizer:
    """How text becomes words. It is saved with a model, so that queries are treated as the corpus was.

    Args:
        kind: `words` suits raw prose; `characters` is that with each Chinese character as a word, for classical
            Chinese; `whitespace` splits at spaces and changes nothing; `items` is that for sequences of ids, which may
            also stand between commas, semicolons, bars or tabs.
        keep_case: Do not fold to lower case.
        segment: Whether to cut Chinese, Japanese or Thai into words. By default, yes, unless it is already.
        simplify: Fold traditional Chinese characters to simplified ones.
        user_words: Words to keep whole.
        stop_words: Words to drop, or True for the function words of English and Chinese.
        aliases: For each alias, the word to put in its place, as in `{"黛玉": "林黛玉"}`. Pairs will do too.
        learn_words: Whether to learn the Chinese words of the corpus that the dictionary lacks, such as names.
        learnt_words: Those words with their weights, or None until a corpus has been read. A tokenizer learns once.
        language: `turkish` folds I to ı; `japanese` and `thai` are cut by the extras of those names; `other` is for
            all the rest. By default it is decided from the corpus.
        rules: The version of the rules for splitting and folding. A stored model keeps its own.

    Raises:
        SettingsError: If the kind or the language is unknown, an option could have no effect, or the aliases conflict.

    Example:
        >>> tokenizer = wv.Tokenizer(keep_case=True)
        >>> list(wv.Corpus.read(["Apple sells no apple."], tokenizer=tokenizer))
        [['Apple', 'sells', 'no', 'apple']]
        >>> wv.Tokenizer(stop_words=True, aliases={"USA": "U.S."})("The U.S. is the USA.")
        ['u.s.', 'u.s.']
    """

    kind: Kind = "words"
    keep_case: bool = False
    segment: bool | None = None
    simplify: bool = False
    user_words: Iterable[str] = ()
    _: KW_ONLY
    stop_words: Iterable[str] | bool = ()
    aliases: Mapping[str, str] | Iterable[tuple[str, str]] = ()
    learn_words: bool = True
    learnt_words: LearntWords | None = field(default=None, repr=False)
    language: Language | None = None
    rules: int = LATEST_RULES

    def __post_init__(self) -> None:
        require_choice("tokenizer", self.kind, get_args(Kind))
        require_choice("`language`", self.language, (*get_args(Language), None))
        require_choice("`learn_words`", self.learn_words, (True, False))
        rules = require_whole("`rules`", self.rules, 1, LATEST_RULES)
        user_words = (normalize(word, rules) for word in _check_words("user_words", self.user_words))
        checked = {
            "rules": rules,
            "user_words": tuple(dict.fromkeys(user_words)),
            "stop_words": _check_stop_words(self.stop_words),
            "aliases": _check_aliases(self.aliases),
            "learnt_words": _check_learnt_words(self.learnt_words),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)  # the class is frozen
        self._refuse_idle_options()
        if self.aliases:
            _ = self.replacements  # it raises if they conflict

    def _refuse_idle_options(self) -> None:
        """Raise if an option could have no effect."""
        changes_text = self.keep_case or self.segment or self.simplify or self.user_words or self.language
        if changes_text and not self.is_for_prose:
            raise SettingsError(
                f"The {self.kind} tokenizer changes nothing, so the options for case and Chinese do not apply to it."
            )
        if self.kind == "characters" and self.segment is not None:
            raise SettingsError("The characters tokenizer always cuts at each character, so leave `segment` out.")
        # A word with a space or a symbol is still kept whole. Japanese or Thai may turn out to be segmented.
        needs_segmenter = self.rules == 1 or all(map(str.isalnum, self.user_words))
        if self.user_words and needs_segmenter and self.segment is False and self.language not in UNSPACED_LANGUAGES:
            raise SettingsError("A user dictionary has no effect when segmenting is turned off.")
        if self.rules == 1 and (self.kind == "characters" or self.stop_words or self.aliases or self.language):
            raise SettingsError(
                "An older model's tokenizer follows rules 1, which have no `stop_words`, `aliases` or `language`, "
                "and no kind 'characters'. Train a new model to use those."
            )

    def __getstate__(self) -> dict[str, Any]:
        """Return the fields, without what has been cached. A segmenter cannot be pickled."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def _behaviour(self) -> tuple[Any, ...]:
        """Return the fields' values. Having learnt nothing from a corpus counts as not having read one."""
        values = self.__getstate__()
        values["learnt_words"] = self.learnt_words or ()
        values["language"] = self.language or "other"
        return tuple(values.values())

    def __eq__(self, other: object) -> bool:
        return self._behaviour() == other._behaviour() if isinstance(other, Tokenizer) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._behaviour())

    @property
    def is_for_prose(self) -> bool:
        """Whether it folds text and drops punctuation, as the kinds `words` and `characters` do."""
        return self.kind in ("words", "characters")

    @cached_property
    def whole_words(self) -> tuple[str, ...]:
        """The words that are never cut: the user's, most aliases and their words, and stop words such as `e-mail`."""
        names = (name for name in self._alias_names if not (name.isascii() and name.isalnum()))
        at_risk = (name for name in names if not (_is_cut_by_jieba(self) and chinese.is_all_han(name)))
        return tuple(dict.fromkeys([*self.user_words, *at_risk, *self._stop_words_at_risk()]))

    def _stop_words_at_risk(self) -> list[str]:
        """Return the stop words that the pattern would split or trim, and that would then never be dropped."""
        assert not isinstance(self.stop_words, bool)  # it has become a tuple
        if not self.is_for_prose:
            return []
        # Lists of stop words also have punctuation and endings such as 's, which are never tokens.
        candidates = (word for word in self.stop_words if word[0].isalnum() and not word.isalnum())
        folded_words = map(self.fold, candidates)
        return [word for word in folded_words if compiled(prose_pattern(self.rules)).findall(word) != [word]]

    @property
    def _alias_names(self) -> list[str]:
        """The aliases and their words, if they are to be found in prose."""
        names = chain.from_iterable(dict(self.aliases).items()) if self.is_for_prose else ()
        return [normalize(name, self.rules) for name in names]

    @cached_property
    def _segmenter(self) -> Segmenter:
        """What finds the user's words and cuts Chinese."""
        # A Chinese alias is only taught to jieba. If it always won, 宝玉 would be cut out of 甄宝玉, another person.
        counts = dict(self.learnt_words or ())
        for name in self._alias_names:
            if len(name) > 1 and chinese.is_all_han(name):
                simplified = chinese.simplify(name)
                counts[simplified] = max(counts.get(simplified, 0), _ALIAS_COUNT)
        return get_segmenter(self.whole_words, tuple(counts.items()), self.rules)

    @cached_property
    def replacements(self) -> dict[str, str]:
        """What takes the place of a folded word: an alias's word, or the empty string for a stop word."""
        word_of: dict[str, str] = {}
        for alias, word in dict(self.aliases).items():
            if word_of.setdefault(as_token(self, alias), as_token(self, word)) != as_token(self, word):
                raise _ambiguous_alias(alias, word_of[as_token(self, alias)], word)
        word_of = {alias: word for alias, word in word_of.items() if alias != word}
        if self.is_for_prose:
            names = dict.fromkeys([*word_of, *word_of.values()])
            for name in names:  # its other script is one more alias
                for form in chinese.in_both_scripts(name):
                    if form not in names:
                        word_of.setdefault(form, name)

        assert not isinstance(self.stop_words, bool)  # it has become a tuple
        stop_words = {as_token(self, word) for word in self.stop_words}
        if self.keep_case:  # The begins a sentence, but IT and WHO are other words
            stop_words |= {word.capitalize() for word in stop_words if word.islower()}
        replacements = dict.fromkeys(stop_words, BREAK)
        for alias in word_of:  # an alias is merged even if it is a stop word too
            word = _follow_aliases(alias, word_of)
            replacements[alias] = BREAK if word in stop_words else word
        return replacements

    def __call__(self, text: str) -> list[str]:
        """Split a text into words.

        Args:
            text: Any string.

        Returns:
            Its words, in the form in which a model keeps them: without the stop words, and with no aliases.

        Raises:
            SettingsError: If it is not a string.

        Example:
            >>> wv.Tokenizer()("Don't pay $1,000 for C++!")
            ["don't", 'pay', '1,000', 'for', 'c++']
        """
        if not isinstance(text, str):
            raise SettingsError(f"A tokenizer takes a string, not {text!r:.60}.")
        parts = group_lines_to_segment(self, text, mostly_segmented=chinese.judge_spacing(text).is_segmented)
        spaced = "".join(space_out(self, part, is_raw=is_raw) for is_raw, part in parts)
        return find_words(self, spaced)

    def fold(self, text: str) -> str:
        """Give a word, or any text, the form in which a model keeps words. It is not split.

        Args:
            text: Any string.

        Returns:
            It with plain letters, in lower case unless `keep_case`, and simplified if `simplify`. The kinds
            `whitespace` and `items` change nothing.

        Example:
            >>> wv.Tokenizer().fold("Ｔｈｅ Oﬃce")
            'the office'
        """
        if not self.is_for_prose:
            return text
        text = normalize(text, self.rules)
        if self.simplify:
            text = chinese.simplify(text)
        if self.keep_case:
            return text
        return caseless(text) if self.rules == 1 else fold_case(text, is_turkish=self.language == "turkish")

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Find where the words lie in a text as it was written.

        Args:
            text: Any string.

        Returns:
            The start and end of each word, so that it is `text[start:end]`. Stop words have none.

        Example:
            >>> wv.Tokenizer().spans("Hello, world!")
            [(0, 5), (7, 12)]
        """
        spans = self._all_spans(text)
        if not self.stop_words:
            return spans
        return [(start, end) for start, end in spans if self.replacements.get(as_token(self, text[start:end])) != BREAK]

    def _all_spans(self, text: str) -> list[tuple[int, int]]:
        """Return where the words lie, stop words included."""
        if not self.is_for_prose:
            pattern = word_patterns.ITEM if self.kind == "items" else r"\S+"
            return [match.span() for match in compiled(pattern).finditer(text)]
        spans: list[tuple[int, int]] = []
        position = 0
        text = text.replace("\u2019", "'")
        is_raw = self.segment is not False
        for start, end in self._segmenter.find_user_words(text, is_raw) if self.whole_words else ():
            spans += self._spans_between(text, position, start)
            spans.append((start, end))
            position = end
        return spans + self._spans_between(text, position, len(text))

    def _spans_between(self, text: str, start: int, end: int) -> list[tuple[int, int]]:
        """Return where the words lie in a part of the text that has none of the user's."""
        spans: list[tuple[int, int]] = []
        for match in compiled(prose_pattern(self.rules)).finditer(text, start, end):
            spaced = match[0]
            if self.segment is not False and not spaced.isascii():
                spaced = _segment(self, spaced).replace(USER_WORD_MARK, "")
            spans += pairwise(accumulate(map(len, spaced.split()), initial=match.start()))
        return spans


def _check_words(name: str, words: object) -> tuple[str, ...]:
    """Return the distinct words that were given for a parameter, without the spaces around them."""
    if isinstance(words, str) or not isinstance(words, Iterable):
        reader = "read_user_words" if name == "user_words" else "read_words"
        raise SettingsError(f"`{name}` is a list of words. For a file, pass wordvane.{reader}(path).")
    listed = tuple(words)
    if not all(isinstance(word, str) and word.strip() for word in listed):
        raise SettingsError(f"`{name}` must be strings, and not blank.")
    return tuple(dict.fromkeys(word.strip() for word in listed))


def _check_stop_words(stop_words: object) -> tuple[str, ...]:
    """Return the words in sorted order. True is spelt out, so that a model keeps its list if ours changes."""
    if isinstance(stop_words, bool | None):
        return STOP_WORDS if stop_words else ()
    return tuple(sorted(_check_words("stop_words", stop_words)))


def _check_aliases(aliases: object) -> tuple[tuple[str, str], ...]:
    """Return the distinct pairs of an alias and its word."""
    form = "`aliases` gives one word for each alias, as in {'NYC': 'New York'}"
    if isinstance(aliases, str) or not isinstance(aliases, Iterable):
        raise SettingsError(f"{form}. For a file, pass wordvane.read_aliases(path).")
    word_of: dict[str, str] = {}
    for pair in aliases.items() if isinstance(aliases, Mapping) else aliases:
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not is_pair or not all(isinstance(name, str) and name.strip() for name in pair):
            raise SettingsError(f"{form}, not {pair!r:.60}.")
        alias, word = (name.strip() for name in pair)
        if word_of.setdefault(alias, word) != word:
            raise _ambiguous_alias(alias, word_of[alias], word)
    return tuple(word_of.items())


def _ambiguous_alias(alias: str, first: str, second: str) -> SettingsError:
    """Return the error for an alias of two words."""
    return SettingsError(
        f"In `aliases`, {alias!r} stands for both {first!r} and {second!r}. Each pair has the alias first, and then "
        "the word to keep."
    )


def _follow_aliases(alias: str, word_of: Mapping[str, str]) -> str:
    """Return the word that an alias stands for in the end, since its word may be an alias too."""
    word = alias
    for _ in range(len(word_of) + 1):
        if word not in word_of:
            return word
        word = word_of[word]
    raise SettingsError(
        f"In `aliases`, {word!r} leads back to itself. Give only the pairs that lead to the word to keep."
    )


def _check_learnt_words(learnt_words: Any) -> LearntWords | None:
    """Return the pairs as tuples, where a file has lists."""
    if learnt_words is None:
        return None
    try:
        pairs = tuple((word, weight) for word, weight in learnt_words)
        if all(isinstance(word, str) and isinstance(weight, int) and weight >= 0 for word, weight in pairs):
            return pairs
    except (TypeError, ValueError):
        pass
    raise SettingsError("`learnt_words` comes from reading a corpus. For words of your own, pass `user_words`.")


def as_tokenizer(tokenizer: Any) -> Tokenizer:
    """Return a tokenizer as it is, and make one from the name of a kind."""
    return tokenizer if isinstance(tokenizer, Tokenizer) else Tokenizer(tokenizer)


def cut_chinese(tokenizer: Tokenizer, text: str) -> list[str]:
    """Cut raw Chinese into parts that add up to it, with the user's words, the aliases and the learnt words."""
    return tokenizer._segmenter.cut(text)


def as_token(tokenizer: Tokenizer, word: str) -> str:
    """Return the token of a word that is kept whole: folded, and in prose with an underscore for each space."""
    folded = tokenizer.fold(word)
    return "_".join(folded.split()) if tokenizer.is_for_prose and tokenizer.rules >= 2 else folded


def group_lines_to_segment(tokenizer: Tokenizer, text: str, *, mostly_segmented: bool) -> Iterable[tuple[bool, str]]:
    """Return the text in parts of whole lines, each after whether it is raw, and so to be segmented."""
    if not tokenizer.is_for_prose or tokenizer.segment is not None:  # there is nothing to judge
        return [(bool(tokenizer.segment), text)]
    if tokenizer.kind == "characters" or tokenizer.language in UNSPACED_LANGUAGES:
        return [(True, text)]
    return chinese.group_raw_lines(text, mostly_segmented)


def may_need_spaces(tokenizer: Tokenizer, characters: str) -> bool:
    """Return whether `space_out` could change a text of which these are all the characters beyond ASCII."""
    if not tokenizer.is_for_prose:
        return False
    if tokenizer.rules >= 2 and tokenizer.whole_words:
        return True
    if characters.isascii():
        return False
    return tokenizer.language in UNSPACED_LANGUAGES or chinese.needs_spaces(characters)


def space_out(tokenizer: Tokenizer, text: str, *, is_raw: bool = True) -> str:
    """Put spaces around the user's words and, if the text is raw, between the words of scripts that have none."""
    if not may_need_spaces(tokenizer, text):
        return text
    if not is_raw:
        return mark_user_words(tokenizer, text, is_raw=False)
    # Normalizing is slow, and the Chinese segmenter of rules 2 sees through most of what it changes.
    is_left_to_segmenter = tokenizer.rules >= 2 and _is_cut_by_jieba(tokenizer) and not tokenizer.whole_words
    if not is_left_to_segmenter or needs_normalizing_to_cut(text):
        text = normalize(text, tokenizer.rules)
    return _segment(tokenizer, text)


def mark_user_words(tokenizer: Tokenizer, text: str, *, is_raw: bool) -> str:
    """Make each of the user's words one pre-token, after a `USER_WORD_MARK`. In raw text they need no spaces around."""
    if tokenizer.rules == 1 or not tokenizer.whole_words:
        return text
    text = normalize(text, tokenizer.rules)
    return _mark_in_raw_text(tokenizer, text) if is_raw else tokenizer._segmenter.mark_user_words(text)


def _mark_in_raw_text(tokenizer: Tokenizer, text: str) -> str:
    """Mark the user's words wherever they stand, without segmenting the rest."""
    text = text.replace(USER_WORD_MARK, " ")
    parts = []
    position = 0
    for start, end in tokenizer._segmenter.find_user_words(text):
        parts += [text[position:start], USER_WORD_MARK + "_".join(text[start:end].split())]
        position = end
    return " ".join([*parts, text[position:]])


def _is_cut_by_jieba(tokenizer: Tokenizer) -> bool:
    """Return whether Chinese characters are cut into Chinese words, and not one by one or as Japanese."""
    return tokenizer.kind == "words" and tokenizer.language not in UNSPACED_LANGUAGES


def _segment(tokenizer: Tokenizer, text: str) -> str:
    """Put spaces between the words of raw text, and mark the user's."""
    if tokenizer.rules == 1:
        return tokenizer._segmenter.space_out(text) if chinese.needs_spaces(text) else text
    if _is_cut_by_jieba(tokenizer):
        text = tokenizer._segmenter.space_out(text)
    elif tokenizer.whole_words:
        text = _mark_in_raw_text(tokenizer, text)
    parts = re.split(f"({USER_WORD_MARK}\\S*)", text) if tokenizer.whole_words else [text]
    parts[::2] = [_segment_other_scripts(tokenizer, part) for part in parts[::2]]  # the user's words are between
    return " ".join(parts)


def _segment_other_scripts(tokenizer: Tokenizer, text: str) -> str:
    """Put the spaces that are not jieba's. Outside Japanese, kana are cut only where their script changes."""
    if tokenizer.kind == "characters":
        return space_characters(text)
    if tokenizer.language == "japanese":
        return JAPANESE.space_out(text)
    if tokenizer.language == "thai":  # with any Chinese that it quotes
        text = get_segmenter().space_out(THAI.space_out(text))
    return space_kana(text)


def space_characters(text: str) -> str:
    """Put a space on each side of every Chinese character and kana."""
    return " ".join(filter(None, re.split(_CHARACTER, text)))


def find_words(tokenizer: Tokenizer, text: str) -> list[str]:
    """Return the folded words of text that has been spaced out."""
    if tokenizer.is_for_prose:
        text = text.replace(" ", "\n")  # the patterns' short cuts need a line feed after a word, and halve the time
    return [word for word in find_words_and_breaks(tokenizer, text) if word not in ("\n", BREAK)]


def find_words_and_newlines(tokenizer: Tokenizer, text: str) -> list[str]:
    """Return the folded words of text that has been spaced out, with each line feed as a word of its own."""
    return list(filter(None, find_words_and_breaks(tokenizer, text)))


def find_words_and_breaks(tokenizer: Tokenizer, text: str) -> list[str]:
    """Return the folded words of text that has been spaced out, with each line feed, and each `BREAK`, among them.

    Punctuation gives breaks only in prose, and only from rules 2 on. A hyphen that joins two words gives none.
    """
    pattern = word_patterns.NON_SPACES
    if tokenizer.is_for_prose:
        pattern = prose_pattern(tokenizer.rules, has_user_words=bool(tokenizer.whole_words))
    words: list[str] = compiled(pattern).findall(tokenizer.fold(text))
    if tokenizer.replacements:
        return list(map(tokenizer.replacements.get, words, words))
    return words
