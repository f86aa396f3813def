"""A cluster reads a corpus in parts, and gets what one machine gets. Here the workers' tasks are run in turn."""

import csv
import gzip
import json
import lzma
import textwrap
from dataclasses import replace

import numpy as np
import pytest
from planted import topic_lines

import wordvane as wv

pytest.importorskip("distributed")
from serial_cluster import read_in_turn

from wordvane.corpus.corpus import open_reader
from wordvane.training.engines.dask import files

pytestmark = pytest.mark.slow

PART_BYTES = 4_000
LINES = topic_lines(400, 3_000)
BOOK = "\n\n".join(textwrap.fill(f"{line}. And so. {line}.", 50) for line in LINES)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(files, "_MIN_PART_BYTES", PART_BYTES)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="text.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def parts_of(source, **options):
    return files.split_into_parts(files.list_files(source), open_reader(**options))


def assert_as_on_one_machine(source, repeats_are_exact=True, **options):
    """Compare the words, the ids and the summary, and return the cluster's corpus."""
    assert len(parts_of(source, **options)) > 1
    local = wv.Corpus.read(source, **options)
    shared = read_in_turn(source, 1, **options)  # one shard has the text in its order
    assert shared.words == local.words
    assert shared.tokenizer == local.tokenizer
    np.testing.assert_array_equal(shared.counts, local.counts)
    np.testing.assert_array_equal(*shared.map_shards(np.array), local.ids)
    fingerprint = shared.summary.fingerprint
    assert shared.summary == replace(local.summary, fingerprint=fingerprint, repeats_are_exact=repeats_are_exact)
    assert read_in_turn(source, 3, **options).summary.fingerprint == fingerprint
    return shared


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("text", ["\n".join(LINES * 2), BOOK], ids=["lines", "wrapped"])
def test_one_file_of_prose(saved, text, line_end):
    assert assert_as_on_one_machine(saved("\ufeff" + text.replace("\n", line_end))).summary.documents == 1


def test_ranges_without_words_do_not_end_the_document(saved):
    nothing = "* * *\n" * PART_BYTES
    text = "\n".join([nothing, *LINES, nothing, *LINES, nothing])
    assert assert_as_on_one_machine(saved(text)).summary.repeats == len(LINES)


def test_hyphens_are_judged_by_other_parts(saved):
    first = "A well-\nknown exam-\nple is to-\nday's, and may-\nbe co-\noperate. Today's co-operate co-operate."
    last = "A well-known example, today's and to-day's. Maybe cooperate or co-operate, cooperate."
    shared = assert_as_on_one_machine(saved(f"{BOOK}\n\n{first}\n\n{BOOK}\n\n{last}"))
    assert {"known", "example", "maybe"} <= set(shared.words)
    assert shared.counts[shared.words.index("operate")] == 4


def test_a_part_whose_only_word_is_a_broken_stop_word(saved, tmp_path):
    saved("\n\n".join(LINES), "a.txt")
    saved("how-\never", "b.txt")
    assert_as_on_one_machine(tmp_path, unit="paragraph", tokenizer=wv.Tokenizer(stop_words=["however"]))


def test_the_language_is_decided_once(saved):
    text = "Işık ılık ırmağı aydınlattı, kızlar ışığı sıcak sandı.\n" * 300 + "ISPARTA IRMAK\n" * 600
    assert "irmak" not in assert_as_on_one_machine(saved(text)).words


def test_chinese_words_are_learnt_once(data, saved, monkeypatch):
    monkeypatch.setattr(files, "_MIN_PART_BYTES", 200_000)
    novel = lzma.decompress((data / "corpora" / "sanguo.txt.xz").read_bytes())
    assert assert_as_on_one_machine(saved(novel)).tokenizer.learnt_words


@pytest.mark.parametrize("separator", [" ", ","])
def test_sequences_of_items(saved, separator):
    text = "\n".join(separator.join(line.split()[: 3 + number % 9]) for number, line in enumerate(LINES * 4))
    tokenizer = wv.Tokenizer("items", stop_words=[LINES[0].split()[0]])
    assert_as_on_one_machine(saved(text), tokenizer=tokenizer)


@pytest.mark.parametrize("where", [None, {"year": (0, 20)}, {"year": (len(LINES) - 20, len(LINES))}])
@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_a_table(tmp_path, name, where):
    rows = [{"year": year, "text": f'{line},\n"{year}"' if year % 7 else ""} for year, line in enumerate(LINES)]
    with (tmp_path / name).open("w", newline="") as file:
        if name.endswith(".csv"):
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    assert_as_on_one_machine(tmp_path / name, column="text", where=where)


def test_a_condition_that_no_part_meets(saved):
    path = saved("".join(json.dumps({"kind": "a", "text": line}) + "\n" for line in LINES), "rows.jsonl")
    with pytest.raises(wv.InputError, match="`where`"):
        read_in_turn(path, 2, column="text", where={"kind": "b"}, tokenizer="whitespace")


def test_a_folder_of_large_small_and_compressed_files(saved, tmp_path):
    saved(BOOK, "a.txt")
    saved("one small file", "b.txt")
    packed = saved(gzip.compress(BOOK.upper().encode() + b" more"), "c.txt.gz")
    saved("\n".join(LINES), "d.txt")
    saved("", "e.txt")
    assert sum(packed in files.paths_in(part) for part in parts_of(tmp_path)) == 1
    assert_as_on_one_machine(tmp_path, repeats_are_exact=False)


def test_a_part_that_is_only_a_file_of_vectors(saved, tmp_path):
    saved("\n".join(LINES), "a.txt")
    wv.train(LINES, wv.CBOW(dim=8, epochs=1, min_count=1), threads=1).save(tmp_path / "b.wv")
    assert any("b.wv" in note for note in assert_as_on_one_machine(tmp_path).summary.notes)


def test_a_file_with_two_names_is_read_once(saved, tmp_path):
    path = saved("\n".join(LINES))
    (tmp_path / "z.txt").hardlink_to(path)
    assert len(read_in_turn(tmp_path, 2)) == len(wv.Corpus.read(path))


@pytest.mark.parametrize("options", [{"phrases": True}, {"drop_repeats": True}, {"unit": "file"}])
def test_what_needs_the_whole_text_is_read_by_one_worker(saved, options):
    path = saved("\n".join(LINES * 2))
    assert read_in_turn(path, 2, **options).summary == wv.Corpus.read(path, **options).summary
