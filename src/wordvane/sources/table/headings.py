"""The names of columns: the usual ones, in English and Chinese, and how a name that a user gives is looked up."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from wordvane.errors import InputError, SettingsError
from wordvane.sources.table.cells import is_list

Column = str | int  # a name, or a number from 1

# By what the column holds. A heading is matched in lower case, with `_` for its spaces and hyphens.
_HEADINGS = {
    "text": r"(text|sentence|review|body|content|comment|tweet)s?|text_a|文本|内容|评论|正文|句子|內容|評論|评论内容",
    "title": r"titles?|headline|标题|標題",
    "label": r"labels?|class|category|target|sentiment|polarity|y|标签|类别|分类|情感|標籤|類別|分類",
    "word": r"(word|term|keyword|seed|token|lemma)s?|词|词语|单词|词汇|关键词|詞|詞語|單詞|關鍵詞",
    "everyday": r"(seed|term|token)s?|词",  # headings that may as well be the first word of a list
    "numbered_word": r"(word|term|item|w|[词詞][语語]?)_?[1-4a-d]|[a-d]",
    "score": r"score|sim(ilarity|lex\d*)?|rating|gold|mean|human.*|相似度|得分|分数|评分|分數|評分",
    "count": r"count|freq(uency)?|词频|频率|次数|詞頻",
    "id": r"id|index|idx|rank|no\.?|#|unnamed:_0|序号|编号|序號|編號",
    "source": r"source|src|word|english|chinese|en|zh|英文|中文|原文|源语言",
    "target": r"target|tgt|translations?|english|chinese|en|zh|英文|中文|译文|翻译|目标语言",
    "token": r"(token|word|form)s?|字|词|詞",
    "tag": r"(ner?|bio|iob)?_?(tags?|labels?)|ner?|bio|iob|标签|標籤|标注",
    "sense": r"sense|义项|词义|義項",
    "context": r"context|sentence|text|上下文|语境|句子|例句",
    "position": r"position|位置",
    "section": r"section|category|type|relation|类别|关系",
    "answer": r"answer|expected|target|答案",
    "pos": r"u?pos|part_of_speech|词性|詞性",
    "item": r"(item|product|movie|track|sku)s?(_?id)?|商品.*|物品.*",
    "time": r"time.*|date|year|时间.*|日期|年份|時間.*",
    "event": r"(user|session|customer|visitor|order|time|rating).*|用[户戶].*",  # any of these makes a log of a table
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _HEADINGS.items()}

# Words that make a heading of whatever they are part of, as in `review_text` or `doc id`
_TELLING_ROLES = ("text", "title", "label", "word", "id")
_POSSIBLE_HEADING = re.compile(r"(?:[^\W\d]|#)[\w#().:/-]{0,30}(?: [\w#().:/-]{1,20}){0,3}(?<!\.)|[Nn]o\.")


def fold_heading(heading: object) -> str:
    """Return what the ways of typing a heading have in common: its case, width and outer spaces do not matter."""
    return unicodedata.normalize("NFKC", str(heading)).strip(' \t\ufeff"').casefold()


def has_role(heading: object, *roles: str) -> bool:
    """Return whether a heading is a usual one for a column with one of those roles; by default, with any role."""
    folded = re.sub("[ -]", "_", fold_heading(heading))
    return any(_PATTERNS[role].fullmatch(folded) for role in roles or _PATTERNS)


def is_usual_heading(cell: str) -> bool:
    """Return whether a cell is so usual as a heading that it is hardly a cell of data."""
    *qualifiers, last_word = cell.strip().split(" ")
    parts = [part for part in last_word.split("_") if part != "y"]
    return len(qualifiers) <= 1 and any(has_role(part, *_TELLING_ROLES) for part in parts)


def can_be_heading(cell: str) -> bool:
    """Return whether a cell has the form of a heading: up to four short words, of which the first is no number."""
    return bool(_POSSIBLE_HEADING.fullmatch(cell))


def as_columns(column: Column | Sequence[Column] | None, parameter: str = "column") -> tuple[Column, ...]:
    """Return an argument that names columns as a tuple of none, one or several."""
    if column is None:
        return ()
    columns = tuple(column) if isinstance(column, list | tuple) else (column,)
    if not all(type(name) is int or isinstance(name, str) for name in columns):
        raise SettingsError(f"{parameter} must be a name or a number, or a list of them, not {column!r:.60}.")
    return columns


def find_heading(name: str, column: Column, header: Sequence[str]) -> int | None:
    """Return the index of the heading that a column is, or None. Failing an exact match, they are compared folded.

    Raises:
        InputError: If several headings match.
    """
    indexes = [index for index, heading in enumerate(header) if heading == column]
    if not indexes:
        folded = fold_heading(column)
        indexes = [index for index, heading in enumerate(header) if fold_heading(heading) == folded]
    if len(indexes) > 1:
        raise InputError(f"{name} has {len(indexes)} columns named {column!r}. Rename one, or give its number.")
    return indexes[0] if indexes else None


def split_path(name: str, path: Column, header: Sequence[str]) -> tuple[int, str] | None:
    """Return the index of the heading with which a path such as `review.text` begins, and the rest of it; or None.

    A heading may itself have dots, so the longest that fits is taken.
    """
    steps = str(path).split(".")
    for length in range(len(steps), 0, -1):
        index = find_heading(name, ".".join(steps[:length]), header)
        if index is not None:
            return index, ".".join(steps[length:])
    return None


def follow_path(name: str, value: Any, path: str) -> Any:
    """Return what a dotted path leads to within a cell. Through a list of objects, it leads to a list.

    Raises:
        KeyError: If it leads nowhere.
    """
    if not path:
        return value
    if isinstance(value, Mapping):
        if path in value:
            return value[path]
        keys = list(value)
        start = split_path(name, path, list(map(str, keys)))
        if start is None:
            raise KeyError(path)
        index, rest = start
        return follow_path(name, value[keys[index]], rest)

    found: list[Any] = []
    for element in value if is_list(value) else ():
        try:
            found.append(follow_path(name, element, path))
        except KeyError:
            continue
    if not found:
        raise KeyError(path)
    return found
