import bz2
import gzip
import lzma
import textwrap
import zipfile
from pathlib import Path

import numpy as np
import pytest
from planted import topic_lines
from xopen import xopen

import wordvane as wv
from wordvane.gensim.models.word2vec import LineSentence, Word2Vec
from wordvane.text import layout

TEXT = "The café is open.\nWe don’t mind\n"
LINES = [["the", "café", "is", "open"], ["we", "don't", "mind"]]
BOOK = """\
It was late in the year when the ferry stopped calling at the new
york pier, and nobody on the island could agree about why. One exam-
ple of the talk will do. The baker said that the captain had lost
his nerve, while the teacher blamed the price of coal and the long
run of bad weather.

In the spring a letter came from the company, and it settled very
little. People read it aloud in the shop and went home no wiser
than before.
"""


def read(source, **options):
    return list(wv.Corpus.read(source, **options))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="corpus.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (TEXT.encode("utf-8-sig"), None),
        (TEXT.encode("utf-16"), None),
        (b"\xfe\xff" + TEXT.encode("utf-16-be"), "gb18030"),
        (TEXT.replace("\n", "\r\n"), None),
        (TEXT.replace("\n", "\r"), None),
        (TEXT.replace("\n", "\n \n\n").rstrip(), None),
        (TEXT.encode("cp1252"), "Windows-1252"),
        (TEXT.encode("gb18030"), "gb18030"),
        (TEXT.encode("utf-16-le"), "utf_16_le"),
        (gzip.compress(TEXT.encode("utf-16")), None),
        (bz2.compress(TEXT.encode()), None),
        (lzma.compress(TEXT.encode()), None),
    ],
    ids=range(12),
)
def test_however_a_file_is_saved_it_reads_the_same(saved, content, encoding):
    corpus = wv.Corpus.read(saved(content), encoding=encoding)
    assert list(corpus) == LINES
    assert corpus.summary.fingerprint == wv.Corpus.read(saved(TEXT, "clean.txt")).summary.fingerprint


def test_folders_and_zip_files_are_read_in_order_without_hidden_files(saved, tmp_path):
    saved("two 2", "in/b.txt"), saved("one 1", "in/a.txt"), saved(b"\0", "in/.DS_Store"), saved("three 3", "in/sub/c")
    (tmp_path / "in" / "sub" / "ring").symlink_to(tmp_path / "in")
    with zipfile.ZipFile(tmp_path / "in" / "c.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x/y.txt", "zip 4")
        archive.writestr("__MACOSX/x/._y.txt", "\0")
    corpus = wv.Corpus.read(str(tmp_path / "in"))
    assert [unit[0] for unit in corpus] == ["one", "two", "zip", "three"]
    assert corpus.summary.files == corpus.summary.documents == 4


def test_an_iterable_may_mix_texts_paths_and_token_lists(saved):
    items = iter(["The cat", saved("a dog"), ["New York", "A.", ""], np.array([7, 8]), "one\ntwo\0three"])
    assert read(items) == [["the", "cat"], ["a", "dog"], ["New York", "A.", ""], [7, 8], ["one"], ["two", "three"]]


def test_a_generator_may_reuse_its_list():
    def lists(tokens):
        for word in "abc":
            tokens[0] = word
            yield tokens

    assert read(lists([None])) == [["a"], ["b"], ["c"]]


@pytest.mark.parametrize("names", [["corpus"], ["My notes", "", "corpus"], (name for name in ["corpus\n"])])
def test_file_names_are_not_prose(saved, monkeypatch, names):
    monkeypatch.chdir(saved(TEXT, "corpus").parent)
    saved(TEXT, "My notes")
    with pytest.raises(wv.InputError, match=r"file names.*Path"):
        read(names)


@pytest.mark.parametrize("tokenizer", ["words", "items"])
@pytest.mark.parametrize(
    "texts", [["/home.html /cart.html"] * 3, ["a.txt", "b.txt"], ["and/or", "24/7"], ["corpus", "thanks a lot"]]
)
def test_what_only_looks_like_file_names_is_text(saved, monkeypatch, texts, tokenizer):
    monkeypatch.chdir(saved(TEXT, "corpus").parent)
    assert len(read(texts, tokenizer=tokenizer)) == len(texts)
    assert len(read(saved("\n".join(texts)), tokenizer=tokenizer)) == len(texts)


@pytest.mark.parametrize(
    "source", [["fine", 1.5], ["fine", b"bytes"], [[1.5, 2]], [[["nested"]]], [{"a": 1}], 7, {"a": "b"}, np.array(7)]
)
def test_what_is_not_text_is_refused(source):
    with pytest.raises(wv.WordvaneError, match=r"Item \d|token list|A corpus is|Name the column"):
        read(source)


@pytest.mark.parametrize("lines_before", [2, 300_000])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_undecodable_text_names_file_line_and_remedy(saved, lines_before, line_end):
    path = saved((b"fine text" + line_end) * lines_before + b"caf\xe9 au lait")
    with pytest.raises(wv.InputError, match=rf"corpus.txt, line {lines_before + 1}:.*`encoding='gb18030'`.*cp1252"):
        read(path)


def test_undecodable_text_can_be_replaced(saved):
    corpus = wv.Corpus.read(saved(b"caf\xe9 au lait"), encoding_errors="replace")
    assert list(corpus) == [["caf", "au", "lait"]]
    assert corpus.summary.notes == ("1 undecodable characters were replaced.",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (" \n...\n", "empty"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (TEXT.encode("utf-16-le"), "utf-16le"),
        (gzip.compress(TEXT.encode() * 99)[:-9], "cut off"),
        (lzma.compress(TEXT.encode())[:-20] + bytes(20), "damaged"),
        (b"PK\x03\x04 and then nothing", "damaged"),
        ("x" * (layout.MAX_RUN_LENGTH + 9), "without a space"),
    ],
    ids=range(8),
)
def test_bad_files(saved, content, message):
    with pytest.raises(wv.InputError, match=message):
        read(saved(content))


def test_missing_file_empty_folder_and_unknown_encoding(tmp_path):
    with pytest.raises(wv.InputError, match=r"no file or folder.*in a list"):
        read("the cat sat on the mat " * 999)
    with pytest.raises(wv.InputError, match="no files"):
        read(tmp_path)
    with pytest.raises(wv.SettingsError, match="Unknown encoding"):
        read(["a"], encoding="rot13")


@pytest.mark.parametrize("as_file", [True, False])
def test_a_book_is_read_by_paragraph_and_says_so(saved, as_file):
    corpus = wv.Corpus.read(saved(BOOK.replace("\n", "\r\n")) if as_file else [BOOK])
    first, _ = corpus
    assert "new york pier" in " ".join(first)
    assert "example" in first
    assert corpus.summary.unit == "paragraph"
    assert "read by paragraph" in corpus.summary.notes[0]


@pytest.mark.parametrize(("unit", "units"), [("line", 8), ("paragraph", 2), ("file", 1)])
def test_the_unit_can_be_chosen(saved, unit, units):
    assert len(read(saved(BOOK), unit=unit)) == units


def test_whitespace_mends_no_hyphens(saved):
    assert "exam-" in read(saved(BOOK), tokenizer="whitespace")[0]


def test_wrapped_chinese_is_joined_before_it_is_cut(saved):
    prose = "我们今天去北京天安门广场参观。大家都觉得非常高兴，然后回到宾馆休息。" * 9
    assert read(saved(textwrap.fill(prose, 31))) == read([prose])


@pytest.mark.parametrize(
    "lines",
    [
        topic_lines(40, 2000),
        [f"This is sentence number {i}, which stands on a line of its own." for i in range(50)],
        [f"Short review. {'very ' * (i % 13)}good" for i in range(50)],
        [" ".join(["word"] * 60)] * 9,
    ],
    ids=["even ids", "sentences", "reviews", "long lines"],
)
def test_one_record_a_line_is_not_taken_for_wrapped_prose(saved, lines):
    assert len(read(saved("\n".join(lines)))) == len(lines)


@pytest.mark.parametrize("unit", ["line", "paragraph", "file"])
@pytest.mark.parametrize(
    "text", [BOOK * 9, "房间很干净，服务不错。" * 99, "我 爱 自然语言处理\n" * 99], ids=["book", "raw", "segmented"]
)
def test_blocks_leave_no_trace(saved, monkeypatch, unit, text):
    whole = read(saved(text), unit=unit)
    monkeypatch.setattr(layout, "BLOCK_SIZE", 97)
    assert read(saved(text), unit=unit) == whole


def test_each_chinese_file_is_judged_on_its_own(saved):
    files = [
        saved("自然语言处理 很 有趣\n北京大学生\n" + "我 爱 猫\n" * 5, "cut.txt"),
        saved("房间很干净 服务不错", "raw.txt"),
    ]
    corpus = wv.Corpus.read(files)
    units = list(corpus)
    assert units[:2] == [["自然语言处理", "很", "有趣"], ["北京大学生"]]
    assert units[-1] == ["房间", "很", "干净", "服务", "不错"]
    assert len(corpus.summary.notes) == 2


def test_mixed_scripts_are_pointed_out_and_can_be_folded():
    texts = ["房間很乾淨", "房间很干净"]
    assert "房間 and 房间; `tokenizer=wv.Tokenizer(simplify=True)`" in wv.Corpus.read(texts).summary.notes[-1]
    assert wv.Corpus.read(texts, tokenizer=wv.Tokenizer(simplify=True)).words == ["房间", "很", "干净"]


def test_scripts_without_a_segmenter_are_pointed_out():
    assert "Khmer" in wv.Corpus.read(["ខ្ញុំស្រឡាញ់ឆ្មា ឆ្មាស្រឡាញ់ខ្ញុំ"]).summary.notes[0]


def test_home_folder_is_expanded(saved, monkeypatch):
    monkeypatch.setenv("HOME", str(saved(TEXT).parent))
    assert read(Path("~/corpus.txt")) == LINES


def test_a_file_that_lists_files_is_not_prose(saved):
    with pytest.raises(wv.InputError, match=r"list\.txt looks like a list of file names"):
        read(saved(f"{saved(TEXT, 'a')}\n{saved(TEXT, 'b')}\n", "list.txt"))


def test_an_empty_name_is_not_the_current_folder():
    with pytest.raises(wv.SettingsError, match="name of a file"):
        read("")


@pytest.mark.parametrize("mode", [{"encoding": "utf-16"}, {"mode": "rb"}])
def test_an_open_file_is_read_as_its_path_is(saved, mode):
    path = saved(BOOK.encode("utf-16"))
    with path.open(**mode) as file:
        assert read(file) == read(path)


def test_encodings_that_fail_as_a_whole(saved):
    with pytest.raises(wv.InputError, match="`encoding"):
        read(saved(TEXT), encoding="utf_16")
    with saved(TEXT).open(encoding="ascii") as file, pytest.raises(wv.InputError, match="real encoding"):
        read(file)


def test_paragraphs_may_be_marked_by_indents(saved):
    assert read(saved("  " + BOOK.replace("\n\n", "\n  "))) == read(saved(BOOK, "spaced.txt"))


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(("cut", "raw"), [(400, 30), (10, 400)])
def test_segmented_and_raw_chinese_may_be_joined_end_to_end(saved, as_file, cut, raw):
    lines = ["我 觉得 自然语言处理 是 一 门 很 有趣 的 学问 。"] * cut + ["这家酒店的房间很干净，服务也不错。"] * raw
    units = read(saved("\n".join(lines)) if as_file else lines)
    assert units[0] == lines[0].split()[:-1]
    assert units[-1] == ["这家", "酒店", "的", "房间", "很", "干净", "服务", "也", "不错"]


@pytest.mark.parametrize("encoding", ["ascii", "US-ASCII"])
def test_ascii_means_ascii(saved, encoding):
    assert read(saved("plain words"), encoding=encoding) == [["plain", "words"]]
    with pytest.raises(wv.InputError, match=r"line 1: the bytes c3 are not"):
        read(saved(TEXT), encoding=encoding)


def test_latin_1_takes_every_byte_and_gb2312_its_superset(saved):
    assert read(saved(b"caf\xe9 \x81"), encoding="iso-8859-1") == [["café"]]
    assert read(saved("镕".encode("gbk")), encoding="gb2312") == [["镕"]]


def test_only_advice_that_can_be_followed_is_given(saved):
    with pytest.raises(wv.InputError, match=r"byte-order mark.*`encoding_errors") as caught:
        read(saved(b"\xef\xbb\xbfcaf\xe9 au lait"))
    assert "`encoding=" not in str(caught.value)
    with pytest.raises(wv.InputError, match="`encoding=") as caught:
        wv.read_words(saved(b"caf\xe9 au lait"))
    assert "encoding_errors" not in str(caught.value)


def test_zstd_may_open_with_a_frame_to_skip(saved, tmp_path):
    with xopen(tmp_path / "text.zst", "wb", threads=0) as file:
        file.write(TEXT.encode())
    skippable = b"\x50\x2a\x4d\x18" + (4).to_bytes(4, "little") + b"size"
    assert read(saved((skippable + (tmp_path / "text.zst").read_bytes()) * 2)) == LINES * 2


@pytest.mark.parametrize("file_format", ["wordvane", "word2vec-text", "word2vec-binary", "glove-text", "packed"])
def test_vectors_in_the_corpus_folder_are_left_out(saved, file_format):
    folder = saved(TEXT, "in/text.txt").parent
    model = wv.Embeddings(["one", "two", "3"], np.random.default_rng(0).normal(size=(3, 4)))
    wv.export(model, folder / "out", file_format.replace("packed", "glove-text"))
    if file_format == "packed":
        saved(gzip.compress((folder / "out").read_bytes()), "in/out")
    corpus = wv.Corpus.read(folder)
    assert (list(corpus), corpus.summary.files) == (LINES, 1)
    assert corpus.summary.notes == ("Models and files of vectors were left out: out.",)
    with pytest.raises(wv.InputError, match="out is a model or a file of vectors"):
        read(folder / "out")


@pytest.mark.parametrize(
    "content",
    [
        "3 2\n1 5 7\n2 6 8\n4 9 9\n",
        "tea 1.50 2.25\nmilk 0.99 1.10\n",
        "pi is 3.14159\ne is 2.71828\n",
        'He said {"no"}',
    ],
)
def test_text_with_numbers_is_no_file_of_vectors(saved, content):
    assert len(read(saved(content))) == len(content.splitlines())


@pytest.mark.parametrize("content", ["2 2\r\nNew York 0.1 0.2\r\nb 0.5 1e-05\r\n", "a 0.1 0.2 0.3\nb -0.5 0.2 0.0"])
def test_vectors_that_other_programs_wrote(saved, content):
    assert read([saved(TEXT), saved(content, "vectors")]) == LINES


def test_the_projector_s_folder_is_left_out(saved):
    folder = saved(TEXT, "in/text.txt").parent
    wv.export(wv.Embeddings(["one", "two"], np.eye(2)), folder / "projector", "projector")
    assert read(folder) == LINES


def test_the_summary_names_the_learnt_words_that_the_corpus_has():
    tokenizer = wv.Tokenizer(learnt_words=(("岫烟", 9000), ("栊翠", 9000)))
    notes = " ".join(wv.Corpus.read(["岫烟来了，岫烟坐下。"], tokenizer=tokenizer).summary.notes)
    assert "that its dictionary lacks, such as 岫烟;" in notes


def test_gensim_is_not_advised_an_argument_that_it_lacks(saved):
    sentences = LineSentence(saved(b"caf\xe9 au lait"))
    for use in (list, Word2Vec):
        with pytest.raises(wv.InputError, match=r"line 1: the bytes e9 [^`]*Save it as UTF-8[^`]*$"):
            use(sentences)
