"""The advice in errors and notes of reading: Python can follow it as it stands, and the command has the option."""

import re

import pytest
from typer.testing import CliRunner

import wordvane as wv
from wordvane.cli.app import app
from wordvane.cli.shared.spelling import with_options

WRAPPED = (
    "It was late in the year when the ferry stopped calling at the new\n"
    "york pier, and nobody on the island could agree about why. One of\n"
    "the talks will do. The baker said that the captain had lost all\n"
    "his nerve."
)

# A file's bytes or another source, the options that it is read with, and the advice that this brings
CASES = [
    ([WRAPPED], {}, "unit='line'"),
    (["我 爱 猫\n" * 9], {}, "tokenizer=wv.Tokenizer(segment=True)"),
    (["房間很乾淨", "房间很干净"], {}, "tokenizer=wv.Tokenizer(simplify=True)"),
    (["ខ្ញុំស្រឡាញ់ឆ្មា ឆ្មាស្រឡាញ់ខ្ញុំ"], {}, "tokenizer='whitespace'"),
    (["这家酒店的房间很干净服务也不错"], {"tokenizer": "whitespace"}, "tokenizer='words'"),
    ([[str(i), f"this is the text of row {i}"] for i in range(9)], {}, "column=2"),
    ([[str(i), f"this is the text of row {i}"] for i in range(9)], {}, "tokenizer='items'"),
    (b"id,text\n1,a fine day\n", {}, "column='text'"),
    (b"id,text\n1,a fine day\n", {}, "plain=True"),
    (["<p>A fine day</p>"], {}, "plain=True"),
    ("房间".encode("gb18030"), {}, "encoding='gb18030'"),
    (b"caf\xe9 au lait", {}, "encoding='cp1252'"),
    (b"caf\xe9 au lait", {}, "encoding_errors='replace'"),
    ("a fine day".encode("utf-16le"), {}, "encoding='utf-16le'"),
]


def read_and_report(source, options):
    """The error's message, or else the notes."""
    try:
        return " ".join(wv.Corpus.read(source, **options).summary.notes)
    except wv.InputError as error:
        return str(error)


@pytest.fixture(scope="module")
def options_of_train():
    return set(re.findall("--[a-z-]+", CliRunner().invoke(app, ["train", "--help"]).output))


@pytest.mark.parametrize(("source", "options", "advice"), CASES, ids=[advice for *_, advice in CASES])
def test_the_advice_can_be_followed(source, options, advice, options_of_train, tmp_path):
    if isinstance(source, bytes):
        (tmp_path / "corpus.txt").write_bytes(source)
        source = tmp_path / "corpus.txt"
    message = read_and_report(source, options)
    assert f"`{advice}`" in message
    assert " --" not in message

    advised_options = options | eval(f"dict({advice})")
    notes = wv.Corpus.read(source, **advised_options).summary.notes
    assert advice not in " ".join(notes)

    for_command = with_options(message)
    assert "`" not in for_command
    assert set(re.findall(r"(?<= )--[a-z-]+", for_command)) <= options_of_train


def test_a_word_list_gets_no_advice_that_only_a_corpus_can_follow(tmp_path):
    (tmp_path / "words.txt").write_bytes(b"caf\xe9\n")
    with pytest.raises(wv.InputError, match="`encoding='cp1252'`") as caught:
        wv.read_words(tmp_path / "words.txt")
    assert "encoding_errors" not in str(caught.value)
