"""Splitting a text into the tokens that a model sees in it.

A text is cut at spaces into pre-tokens, such as `"Well,`, and each pre-token into words. Since that second step depends
on nothing beyond the pre-token, its result can be remembered: here in a dictionary, and for a large job in the compiled
table of `corpus/pretoken_cache.py`.
"""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby, islice, pairwise, repeat
from typing import Any

from wordvane._util.patterns import compile_once
from wordvane.text.chinese import HAN, find_han, judge_spacing
from wordvane.text.folding import needs_normalizing_to_cut
from wordvane.text.phrases import PhraseJoiner
from wordvane.text.segmenter import USER_WORD_MARK
from wordvane.text.tokenizer import (
    BREAK,
    Tokenizer,
    find_words_and_breaks,
    mark_user_words,
    may_need_spaces,
    space_characters,
    space_out,
)

Rows = Mapping[Any, int]  # the row of each key
Words = Sequence[str]  # of one pre-token, with a `BREAK` for each mark of punctuation

_MAX_REMEMBERED = 1 << 16  # pre-tokens. Beyond that, the dictionary starts again
_MAX_REMEMBERED_IF_MAPPED = 1 << 10  # if the keys stay in a file, since every process of a server has its own
_MAX_REMEMBERED_LENGTH = 40  # a longer pre-token, such as a line of raw Chinese, is unlikely to come again

# Where `str.split` cuts, besides the space and the line feed
OTHER_SPACES = "\t\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)

# Chinese characters and their punctuation one by one, and whatever else lies between them
_CHARACTER_OR_OTHER_RUN = f"[^{HAN}\u3001-\u303f，：；（）！？“”‘’]+|."
_ONE_CLAUSE = "[\u4e00-\u9fff]+"  # of the usual Chinese characters, which folding leaves as they are
_CLAUSE = f"(?<![^，。、：；！？“”]){_ONE_CLAUSE}(?![^，。、：；！？“”])"  # with marks or nothing around it
# A full stop between clauses that are too long to be words, so that the text on each side is sure to be segmented
BETWEEN_CHINESE_SENTENCES = "。(?<=[\u4e00-\u9fff]{10}.)(?=[\u4e00-\u9fff]{10})"


class Splitter:
    """Splits texts at spaces, and joins phrases. Subclasses split the pre-tokens further. Threads may share one.

    Attributes:
        rows: The vocabulary's keys.
        phrases: What joins its phrases, if it has any.
        tokenizer: What finds the words in a pre-token, if anything does.
        ends_phrases_at_lines: Whether no phrase crosses a line feed.
        marks_user_words: Whether `prepare` changes texts.
    """

    tokenizer: Tokenizer | None = None
    ends_phrases_at_lines = False
    marks_user_words = False

    def __init__(self, rows: Rows, phrases: PhraseJoiner | None = None) -> None:
        self.rows = rows
        self.phrases = phrases
        self._remembered: dict[str, Words] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_remembered": {}}

    def split(self, text: str) -> list[Any]:
        """Return the text's tokens, known or not."""
        if self.phrases:
            return [token for words in self.stretches(text) for token in self.join_phrases(words)]
        if self.marks_user_words:
            [text] = self.prepare([text])
        return list(filter(None, chain.from_iterable(self._words_of_all(text.split()))))

    def split_each(self, texts: list[str]) -> list[list[Any]]:
        """Return the tokens of each text. Their new pre-tokens are cut all together, which is much quicker."""
        if self.phrases:
            return list(map(self.split, texts))
        pretokens = list(map(str.split, self.prepare(texts)))
        words = iter(self._words_of_all(list(chain.from_iterable(pretokens))))
        return [list(filter(None, chain.from_iterable(islice(words, len(some))))) for some in pretokens]

    def join_phrases(self, tokens: list[Any]) -> list[Any]:
        """Return the tokens with the vocabulary's phrases joined."""
        return self.phrases.join(tokens, self.rows.__contains__) if self.phrases else tokens

    def stretches(self, text: str) -> list[list[str]]:
        """Return the text's words, in the stretches between its punctuation, which are what a phrase stays within."""
        [text] = self.prepare([text])
        lines = text.split("\n") if self.ends_phrases_at_lines else [text]
        words_of_lines = (chain.from_iterable(self._words_of_all(line.split())) for line in lines)
        groups = chain.from_iterable(groupby(words, bool) for words in words_of_lines)
        return [list(words) for are_words, words in groups if are_words]

    def prepare(self, texts: list[str]) -> list[str]:
        """Return the texts as they are to be cut into pre-tokens."""
        return texts

    def find_cuts(self, text: str, size: int) -> list[int]:
        """Return places, at least `size` apart, where a text can be cut with no change to its tokens."""
        patterns = self._cutting_patterns()
        cuts: list[int] = []
        position = size
        while patterns and position < len(text):
            # Each search is bounded, or a pattern that never matches would go through the text once for each cut.
            matches = (compile_once(pattern).search(text, position, position + size) for pattern in patterns)
            match = next(filter(None, matches), None)
            cuts += [match.end()] if match else []
            position = match.end() + size if match else position + size
        return cuts

    def _cutting_patterns(self) -> list[str]:
        """Return patterns of what a text may be cut after."""
        return [] if self.phrases else ["[ \n]"]

    def _words_of_all(self, pretokens: list[str]) -> list[Words]:
        """Return the words of each pre-token, from the dictionary if it has them."""
        words: list[Any] = list(map(self._remembered.get, pretokens))
        if None not in words:
            return words
        new = list({pretoken for pretoken, found in zip(pretokens, words, strict=True) if found is None})
        words_of = dict(zip(new, self._words_of_each(new), strict=True))
        limit = _MAX_REMEMBERED if isinstance(self.rows, dict) else _MAX_REMEMBERED_IF_MAPPED
        if len(self._remembered) + len(new) > limit:
            self._remembered = {}
        for pretoken in new[:limit]:
            if len(pretoken) <= _MAX_REMEMBERED_LENGTH:
                self._remembered[pretoken] = words_of[pretoken]
        return list(map(words_of.get, pretokens, words))

    def words_of_lines(self, text: str) -> list[str]:
        """Return the words and breaks of each line of a prepared text, and after each line's a line feed.

        Nothing is remembered. This is for the compiled reader, whose lines are the new runs between ASCII spaces.
        """
        pretokens = text.split("\n")[:-1]
        if has_other_spaces(text):
            runs = list(map(str.split, pretokens))
            words = iter(self._words_of_each(list(chain.from_iterable(runs))))
            found: list[Words] = [tuple(chain.from_iterable(islice(words, len(run)))) for run in runs]
        else:
            found = self._words_of_each(pretokens)
        return list(chain.from_iterable(chain.from_iterable(zip(found, repeat(("\n",))))))

    def _words_of_each(self, pretokens: list[str]) -> list[Words]:
        """Return the words of each pre-token. One that is a key stays whole."""
        rows = self.rows
        others = [pretoken for pretoken in pretokens if pretoken not in rows]
        words_of = dict(zip(others, self._cut_each(others), strict=True)) if others else {}
        return list(map(words_of.get, pretokens, zip(pretokens)))

    def _cut_each(self, pretokens: list[str]) -> list[Words]:
        """Return the words of pre-tokens that are no keys. Here, only a model of Chinese characters cuts any."""
        return [
            compile_once(_CHARACTER_OR_OTHER_RUN).findall(pretoken)
            if find_han(pretoken) >= 0 and self.is_of_characters
            else (pretoken,)
            for pretoken in pretokens
        ]

    @cached_property
    def is_of_characters(self) -> bool:
        """Whether there are Chinese characters, but no two in one key. A segmenter's words would all be unknown."""
        chinese_words = (word for word in self.rows if isinstance(word, str) and find_han(word) >= 0)
        first = next(chinese_words, None)
        if first is None:
            return False
        return not any(map(re.compile(f"[{HAN}]{{2}}").search, chain([first], chinese_words)))


class FastTextSplitter(Splitter):
    """Splits texts as fastText does. Only ASCII separates tokens, so one can hold a no-break space."""

    def split(self, text: str) -> list[Any]:
        """Return the text's tokens, known or not."""
        if text.isprintable():  # then its only spaces are plain ones
            return text.split()
        return compile_once(r"[^ \t-\r\0]+").findall(text)

    def split_each(self, texts: list[str]) -> list[list[Any]]:
        """Return the tokens of each text."""
        return list(map(self.split, texts))


class TokenizerSplitter(Splitter):
    """Splits texts as a tokenizer split the corpus. A pre-token is segmented only if it is not of known words."""

    tokenizer: Tokenizer

    def __init__(self, rows: Rows, phrases: PhraseJoiner | None, tokenizer: Tokenizer) -> None:
        super().__init__(rows, phrases)
        self.tokenizer = tokenizer
        self.ends_phrases_at_lines = tokenizer.is_for_prose and tokenizer.rules >= 2
        self.marks_user_words = self.ends_phrases_at_lines and bool(tokenizer.whole_words)

    def prepare(self, texts: list[str]) -> list[str]:
        """Return the texts with each of the user's words as one marked pre-token, since those may hold spaces."""
        if not self.marks_user_words:
            return texts
        may_segment = self.tokenizer.segment is not False

        def is_raw(text: str) -> bool:
            return may_segment and not judge_spacing(text).is_segmented

        def mark(group: list[str], are_raw: bool) -> list[str]:
            # One call for all is much quicker. No word spans a NUL.
            marked = mark_user_words(self.tokenizer, "\0".join(group), is_raw=are_raw).split("\0")
            if len(marked) == len(group):
                return marked
            return [mark_user_words(self.tokenizer, text, is_raw=are_raw) for text in group]

        return _map_by_group(texts, is_raw, mark)

    def find_cuts(self, text: str, size: int) -> list[int]:
        """Return places, at least `size` apart, where a text can be cut with no change to its tokens."""
        cuts = super().find_cuts(text, size)
        if not self.marks_user_words:
            return cuts
        # Where the user's words are found depends on whether the text looks raw, so each piece must look as all does.
        pieces = (text[start:stop] for start, stop in pairwise([0, *cuts, len(text)]))
        is_mixed = len({judge_spacing(piece).is_segmented for piece in chain([text], pieces)}) > 1
        return [] if is_mixed else cuts

    def _cutting_patterns(self) -> list[str]:
        if not self.ends_phrases_at_lines:
            return super()._cutting_patterns()
        patterns = ["\n" if self.phrases or self.marks_user_words else "[ \n]"]
        is_in_user_word = any("。" in word for word in self.tokenizer.whole_words)
        return patterns if is_in_user_word else [*patterns, BETWEEN_CHINESE_SENTENCES]

    def space_lines(self, text: str) -> str | None:
        """Segment the lines of a prepared text, none of which is a key, and make all its spaces ASCII's.

        The tokenizer then finds in the result what `words_of_lines` finds in the text. That fails if a key stands
        beside a no-break space or the like, and the tokenizer would change that key. Then the result is None.
        """
        has_spaces = has_other_spaces(text)
        if not has_spaces and (text.isascii() or not may_need_spaces(self.tokenizer, text)):
            return text
        lines = text.split("\n")[:-1]
        runs = list(map(str.split, lines)) if has_spaces else None
        pretokens = lines if runs is None else list(chain.from_iterable(runs))
        keys = list(filter(self.rows.__contains__, pretokens)) if has_spaces else []
        if self._tokenize_each(keys) != list(zip(keys)):
            return None
        spaced = self._space_each(pretokens, set(keys))
        if runs is not None:
            rest = iter(spaced)
            spaced = [" ".join(islice(rest, len(run))) for run in runs]
        return "\n".join(spaced) + "\n"

    @property
    def cuts_clauses_simply(self) -> bool:
        """Whether the words of a clause of the usual Chinese characters are just those of `space_clauses`."""
        tokenizer = self.tokenizer
        changes_words = tokenizer.simplify or tokenizer.replacements or tokenizer.whole_words
        return tokenizer.is_for_prose and tokenizer.rules >= 2 and tokenizer.segment is not False and not changes_words

    def space_clauses(self, text: str) -> str:
        """Return lines of nothing but the usual Chinese characters, none of which is a key, with spaces in them."""
        is_by_character = self.tokenizer.language != "japanese" and self.is_of_characters
        return space_characters(text) if is_by_character else space_out(self.tokenizer, text)

    def _cut_each(self, pretokens: list[str]) -> list[Words]:
        return self._tokenize_each(self._space_each(pretokens, ()))

    def _space_each(self, pretokens: list[str], keys: Container[str]) -> list[str]:
        """Return the pre-tokens, with spaces put between the words of those that are raw text.

        One is taken for raw if it is no key, and the tokenizer finds a word in it that is no key either. So "北京，"
        stays as it is, and "我们喜欢北京" is segmented. `keys` has those of the pre-tokens that are keys.
        """
        tokenizer = self.tokenizer
        characters = "".join(pretokens)
        if characters.isascii() or tokenizer.segment is False or not may_need_spaces(tokenizer, characters):
            return pretokens

        raw = []
        doubtful = []
        is_one_clause = compile_once(_ONE_CLAUSE).fullmatch
        replacements = tokenizer.replacements
        for i, pretoken in enumerate(pretokens):
            if pretoken.isascii() or pretoken in keys:
                continue
            # The first two tests are short cuts, which spare most Chinese from being tokenized twice.
            is_unknown_word = is_one_clause(pretoken) and pretoken not in replacements
            if not tokenizer.simplify and (is_unknown_word or self._has_unknown_clause(pretoken)):
                raw.append(i)
            elif may_need_spaces(tokenizer, pretoken) and not (tokenizer.rules >= 2 and pretoken[0] == USER_WORD_MARK):
                doubtful.append(i)
        for i, words in zip(doubtful, self._tokenize_each([pretokens[i] for i in doubtful]), strict=True):
            if not all(word == BREAK or word in self.rows for word in words):
                raw.append(i)

        spaced = pretokens.copy()
        for i, segmented in zip(raw, self._segment_each([pretokens[i] for i in raw]), strict=True):
            spaced[i] = segmented
        return spaced

    def _has_unknown_clause(self, pretoken: str) -> bool:
        """Return whether Chinese characters that stand between marks, and so are one word as it is, are no key."""
        for match in compile_once(_CLAUSE).finditer(pretoken):
            if match[0] not in self.rows and match[0] not in self.tokenizer.replacements:
                return USER_WORD_MARK not in pretoken
        return False

    def _segment_each(self, pretokens: list[str]) -> list[str]:
        """Return pre-tokens of a script that has no spaces, with spaces between their words."""
        tokenizer = self.tokenizer
        if tokenizer.rules == 1 or not pretokens:  # those rules judge the script of all that they are given at once
            return [space_out(tokenizer, pretoken) for pretoken in pretokens]

        def treatment(text: str) -> tuple[bool, bool]:
            is_chinese = tokenizer.language != "japanese" and find_han(text) >= 0
            return is_chinese and self.is_of_characters, needs_normalizing_to_cut(text)

        def segment(group: list[str], group_treatment: tuple[bool, bool]) -> list[str]:
            is_by_character, _ = group_treatment
            lines = "\n".join(group)
            spaced = space_characters(tokenizer.fold(lines)) if is_by_character else space_out(tokenizer, lines)
            return spaced.split("\n")

        usual_treatment = (False, False)
        if treatment("\n".join(pretokens)) == usual_treatment:
            return segment(pretokens, usual_treatment)
        return _map_by_group(pretokens, treatment, segment)

    def _tokenize_each(self, lines: list[str]) -> list[Words]:
        """Return the words of each line, from one call of the tokenizer."""
        if not lines:
            return []
        words = find_words_and_breaks(self.tokenizer, "\n".join(lines) + "\n")
        found: list[Words] = []
        start = 0
        while start < len(words):
            stop = words.index("\n", start)
            found.append(tuple(words[start:stop]))
            start = stop + 1
        return found


def has_other_spaces(lines: str) -> bool:
    """Return whether runs between ASCII spaces, one to a line, hold other spaces."""
    return any(map(lines.__contains__, OTHER_SPACES))  # several times as fast as a pattern


def with_plain_spaces(lines: str) -> str:
    """Return the lines with ASCII's space in place of every other."""
    for space in OTHER_SPACES:
        lines = lines.replace(space, " ")
    return lines


def _map_by_group(
    items: list[str], kind_of: Callable[[str], Any], convert: Callable[[list[str], Any], Sequence[Any]]
) -> list[Any]:
    """Return a result for each item, in order, from one call of `convert(items, kind)` for each kind of item."""
    kinds = list(map(kind_of, items))
    results = {
        kind: iter(convert([item for item, its_kind in zip(items, kinds, strict=True) if its_kind == kind], kind))
        for kind in set(kinds)
    }
    return [next(results[kind]) for kind in kinds]
