import gzip
import pickle
import textwrap

import pandas as pd
import pytest

import wordvane as wv
from wordvane.sources.documents import DocumentReader
from wordvane.sources.file_ranges import FileRange, split_file
from wordvane.sources.reading_stats import ReadingStats

LINES = "".join(f"Line {i} of the café’s list.\n" for i in range(60))
PARAGRAPH = "It was late in year {} when the ferry stopped calling at the pier. Nobody could agree about why it had, "
BOOK = "\n\n".join(textwrap.fill(PARAGRAPH.format(i) * 3, 60) for i in range(20))
WIKI = "".join(f'<doc id="{i}" url="x" title="y">\nLake {i} &amp; hill.\n</doc>\n' for i in range(20))
ITEMS = "# Exported today\n" + "whole milk,eggs\n" * 30 + "rye bread\n" * 50
CELLS = ['Two\nlines, "quoted"', "plain", '\n\n"\n', "a,b\n1,c\n2,d", "<b>bold</b>"]
FRAME = pd.DataFrame({"id": range(100), "text": [f"{CELLS[i % 5]} {i}" for i in range(100)]})
CSV = FRAME.to_csv(index=False)
TEXT = {"column": "text"}
SHARED = {
    "csv": (CSV, TEXT),
    "titled csv": (('A 5" title,\n\n' + CSV).replace("\n", "\r\n").encode("utf-8-sig"), TEXT),
    "bare quotes": (CSV.replace("plain", 'a 5" disk'), TEXT),
    "no header": (FRAME[["text", "id"]].to_csv(index=False, header=False).encode("utf-8-sig"), {"column": 1}),
    "unquoted tsv": ("id\ttext\n" + '1\t"Open\n2\t"a" b\n' * 30, TEXT),
    "no quotes": ("id;text\n" + "".join(f"{i};row {i}\n" for i in range(50)), TEXT),
    "json lines": (FRAME.to_json(orient="records", lines=True), TEXT),
    "sessions": (",0,1\n" + "".join(f"{i},7,{'8.0' if i < 9 else ''}\n" for i in range(60)), {"tokenizer": "items"}),
    "lines": (LINES, {}),
    "windows": (LINES.replace("\n", "\r\n").encode("utf-8-sig"), {"encoding": "cp1252"}),
    "old mac": (LINES.replace("\n", "\r").encode("gb18030"), {"encoding": "gb18030"}),
    "book": (BOOK, {}),
    "windows book": (BOOK.replace("\n", "\r\n"), {}),
    "wiki": (WIKI, {}),
    "tags only at the start": ("<p>One</p>\n" * 30 + LINES + "A <br> b\n", {}),
    "items": (ITEMS, {"tokenizer": "items"}),
}


def split(path, parts, tokenizer="words", unit="auto", **options):
    return split_file(path, parts, DocumentReader(are_ids=tokenizer == "items", **options), unit)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "data"

    return save


@pytest.mark.parametrize("parts", [2, 5, 9])
@pytest.mark.parametrize("kind", SHARED)
def test_ranges_that_are_read_apart_give_the_whole_file(saved, kind, parts):
    content, options = SHARED[kind]
    path = saved(content)
    ranges = pickle.loads(pickle.dumps(split(path, parts, **options)))
    assert len(ranges) == parts
    units = [unit for part in ranges for unit in wv.Corpus.read([part], **options)]
    assert units == list(wv.Corpus.read(path, **options))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (gzip.compress(LINES.encode()), {}),
        (LINES.encode("utf-16"), {}),
        (LINES.encode("utf-7"), {"encoding": "utf-7"}),
        ("<html>\n" + LINES, {}),
        (LINES, {"unit": "file"}),
        (LINES, {"unit": "paragraph"}),
        (FRAME.to_json(orient="records", indent=1), TEXT),
        (FRAME.to_parquet(), TEXT),
        ("one long line", {}),
        ("", {}),
    ],
    ids=range(10),
)
def test_what_must_be_read_from_its_start_stays_whole(saved, content, options):
    path = saved(content)
    assert split(path, 4, **options) == [path]


def test_a_file_counts_once_however_it_is_shared(saved):
    ranges = split(saved(WIKI), 3)
    readers = [DocumentReader() for _ in ranges]
    for reader, part in zip(readers, ranges, strict=True):
        list(reader.documents([part]))
    stats = ReadingStats.merged(reader.stats for reader in readers)
    assert (stats.files, stats.markup) == (1, [("WikiExtractor's output", "data")])


def test_a_file_that_has_shrunk_is_an_error(saved):
    with pytest.raises(wv.InputError, match="ends before byte 9,999"):
        wv.Corpus.read([FileRange(saved(LINES), 0, 9999)])
