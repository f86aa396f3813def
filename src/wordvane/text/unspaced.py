"""Japanese and Thai, which put no spaces between their words. A library behind an extra cuts each.

Japanese is cut by MeCab (Kudo et al. 2004) with the UniDic dictionary, and Thai by ICU's dictionary. A *run* is a
sequence of a language's letters with nothing else between them: a word in segmented text, and a clause in raw text.
"""

import re
import threading
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from wordvane.text.chinese import HAN

KANA_LETTERS = "\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"  # half-width too, but not the dot between names
THAI_LETTERS = "\u0e01-\u0e3a\u0e40-\u0e4e"

# Of hiragana, or of katakana. One class comes first, which `re` can search for quickly.
_KANA_RUN = (
    "([\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff]"
    "(?:(?<=[\u3041-\u309f])[\u3041-\u309f\u30fc]*|[\u30a1-\u30fa\u30fc-\u30ff]*))"
)

_MAX_RUN_LENGTH = 2_000  # that a library is given at once. No clause is so long, and MeCab's memory grows with it

_this_thread = threading.local()  # a MeCab tagger serves one thread at a time


def space_kana(text: str) -> str:
    """Put a space on each side of every run of one kind of kana. That will do for a quotation, and needs no library."""
    return text if text.isascii() else " ".join(re.split(_KANA_RUN, text))


def _cut_japanese(run: str) -> Iterable[str]:
    """Return the words of a run of Japanese."""
    if not hasattr(_this_thread, "tagger"):
        # The dictionary is named, or MeCab would prefer any other that happens to be installed.
        folder = Path(import_module("unidic_lite").DICDIR).as_posix()
        _this_thread.tagger = import_module("fugashi").GenericTagger(f'-Owakati -r "{folder}/mecabrc" -d "{folder}"')
    spaced: str = _this_thread.tagger.parse(run)
    return spaced.split()


def _cut_thai(run: str) -> Iterable[str]:
    """Return the words of a run of Thai."""
    words: Iterable[str] = import_module("icu4py.breakers").WordBreaker(run, "th")
    return words


class UnspacedLanguage(NamedTuple):
    """A language that is written without spaces, and what cuts it."""

    name: str  # as `Tokenizer.language` has it, and the name of the extra
    letters: str  # the inside of a character class
    longest_usual_word: int  # in characters. Most of a raw text is in longer runs, and most of a segmented one is not
    packages: tuple[str, ...]
    cut_run: Callable[[str], Iterable[str]]

    def find_runs(self, text: str) -> list[str]:
        """Return the text's runs of this language's letters."""
        return re.findall(f"[{self.letters}]+", text)

    def require_library(self) -> None:
        """Raise, with the command that installs the extra, if a package of it is missing."""
        from wordvane._util.extras import require_packages  # it is slow to import, and loading a model needs none of it

        require_packages(self.name, f"Cutting {self.name.title()} into words", *self.packages)

    def space_out(self, text: str) -> str:
        """Put a space on each side of every word of this language. Other text is left as it is."""
        parts = re.split(f"([{self.letters}]{{1,{_MAX_RUN_LENGTH}}})", text)  # the runs are at the odd indexes
        if len(parts) == 1:
            return text
        self.require_library()
        parts[1::2] = [" ".join(self.cut_run(run)) for run in parts[1::2]]
        return " ".join(parts)


JAPANESE = UnspacedLanguage("japanese", f"{HAN}{KANA_LETTERS}々〆", 6, ("fugashi", "unidic_lite"), _cut_japanese)
THAI = UnspacedLanguage("thai", THAI_LETTERS, 12, ("icu4py",), _cut_thai)
UNSPACED_LANGUAGES = {language.name: language for language in (JAPANESE, THAI)}
