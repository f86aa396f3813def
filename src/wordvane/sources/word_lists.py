"""Lists of words, as people type them and as they come back from a spreadsheet."""

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_keywords
from wordvane.sources.dictionary_entries import read_entries
from wordvane.sources.list_layout import read_plain_list, read_word_column
from wordvane.sources.small_tables import read_small_table, without_guard

_MAX_BYTES = 300_000_000  # a larger file is no list


@hints_keywords
def read_words(path: PathLike, encoding: str | None = None) -> list[str]:
    """Read a list of words: one on each line, between commas, or a table's column, such as `write_table` makes.

    Args:
        path: A text file, or a table: CSV, TSV, .xlsx, Parquet or JSON.
        encoding: That of a file without a byte-order mark; UTF-8 by default.

    Returns:
        The distinct words, in the file's order.

    Raises:
        InputError: If the file is missing, is not text in that encoding, or has no column that can be the words.
        SettingsError: If the encoding is unknown.
        WordvaneError: For .xlsx and Parquet, if the extra `tables` is not installed.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("instruments.txt").write_text("violin, cello, French horn")
        >>> wv.read_words("instruments.txt")
        ['violin', 'cello', 'French horn']
    """
    table = read_small_table(path, encoding, limit=_MAX_BYTES)
    words = read_word_column(table)
    if words is None:
        words = read_plain_list(table)
    return list(dict.fromkeys(without_guard(word) for word in map(str.strip, words) if word))


@hints_keywords
def read_user_words(path: PathLike, encoding: str | None = None) -> list[str]:
    """Read a user dictionary, for `Tokenizer(user_words=...)`.

    Args:
        path: A file with one entry on each line, which may hold spaces and symbols. A count and a tag after it, as in
            jieba's dictionaries, are ignored, as are lines that begin with #. Or a table, as for `read_words`.
        encoding: That of a file without a byte-order mark; UTF-8 by default.

    Returns:
        The words, in the file's order.

    Raises:
        InputError: If the file is missing, is not text in that encoding, or has no column that can be the words.
        SettingsError: If the encoding is unknown.
        WordvaneError: For .xlsx and Parquet, if the extra `tables` is not installed.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("dictionary.txt").write_text("词向量 10 n\\nEdu Trust认证 2000\\nC++", encoding="utf-8")
        >>> wv.read_user_words("dictionary.txt")
        ['词向量', 'Edu Trust认证', 'C++']
    """
    entries = read_entries(read_small_table(path, encoding, limit=_MAX_BYTES))
    return [without_guard(entry) for entry in entries if entry and not entry.startswith("#")]
