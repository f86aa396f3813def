"""Each reader of small files takes each format of table, and says what it chose."""

import pandas as pd
import pytest

import wordvane as wv
from wordvane._util.choices import listening_to_choices
from wordvane.evaluation.use_sets import read_uses
from wordvane.evaluation.word_sets import read_set
from wordvane.sources.labelled import read_labelled
from wordvane.sources.word_pairs import read_pairs
from wordvane.tagger import read_tagged

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path),
    "tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=1),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=2),
}
# For each kind of file: how it is read, its columns, the result, and a part of what is said.
KINDS = {
    "words": (wv.read_words, {"n": [5, 4], "Term": ["New York", "猫"]}, ["New York", "猫"], "words from 'Term'"),
    "dictionary": (
        wv.read_user_words,
        {"词语": ["A 股", "黛玉"], "词频": [3, 4]},
        ["A 股", "黛玉"],
        "words from '词语'",
    ),
    "pairs": (
        read_pairs,
        {"translation": ["猫", "狗"], "pos": ["n", "n"], "word": ["cat", "dog"]},
        [("cat", "猫"), ("dog", "狗")],
        "words from 'word'; the translations from 'translation'",
    ),
    "labelled": (
        read_labelled,
        {"label": [1, 0], "review": ["good, really", "很差"]},
        [("good, really", "1"), ("很差", "0")],
        "texts from 'review'; the labels from 'label'",
    ),
    "similarity": (
        lambda path: read_set(path).pairs,
        {"word1": ["cat", "猫"], "word2": ["dog", "狗"], "sd": [0.5, 1], "score": [7.5, 2]},
        [("cat", "dog", 7.5), ("猫", "狗", 2)],
        "words from 'word1', 'word2'; the scores from 'score'",
    ),
    "analogies": (
        lambda path: read_set(path).sections,
        {"section": ["x", "y"], "a": ["man", "he"], "b": ["king", "his"], "c": ["woman", "I"], "d": ["queen", "my"]},
        {"x": [("man", "king", "woman", "queen")], "y": [("he", "his", "I", "my")]},
        "the sections from 'section'",
    ),
    "uses": (
        lambda path: [(use.form, sense) for use, sense in read_uses(path).uses],
        {"Sentence": ["a <b>bank</b> loan", "two <b>banks</b>, wet"], "Sense": [1, 2]},
        [("bank", "1"), ("banks", "2")],
        "context from 'Sentence'; sense from 'Sense'",
    ),
    "tagged": (
        lambda path: [sentence[:2] for sentence in read_tagged(path)],
        {
            "sentence": [1, 1, 1, 2, 2],
            "word": ["Ann", "Lee", ",", "in", "北京"],
            "tag": ["B-P", "I-P", "O", "O", "B-L"],
        },
        [(["Ann", "Lee", ","], [(0, 2, "P")]), (["in", "北京"], [(1, 2, "L")])],
        "tokens from 'word'; the tags from 'tag'; the sentences' ids from 'sentence'",
    ),
}


@pytest.mark.parametrize("ending", WRITERS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_every_format_gives_the_same(kind, ending, tmp_path):
    read, columns, expected, said = KINDS[kind]
    path = tmp_path / f"table.{ending}"
    WRITERS[ending](pd.DataFrame(columns), path)
    heard = []
    with listening_to_choices(heard.append):
        assert read(path) == read(path) == expected
    assert len(heard) == 1
    assert said in heard[0]


@pytest.mark.parametrize(
    "content",
    [
        '{"cat": "猫", "dog": ["狗", "犬"]}',
        '[["cat", "猫"], ["dog", "狗"], ["dog", "犬"]]',
        '{"en": "cat", "zh": ["猫"]}\n{"en": "dog", "zh": ["狗", "犬"]}',
        "1\tcat\t猫\t0.9\n2\tdog\t狗；犬\t0.8\n",
        "My own word list\n\n# checked\ncat 猫\ndog 狗\ndog 犬\n",
        "Pets,\nTo be checked,\n英文,中文\ncat,猫\ndog,狗/犬\n英文,中文\n",
    ],
    ids=range(6),
)
def test_dictionaries_of_other_shapes(content, tmp_path):
    (tmp_path / "file").write_text(content, "utf-8")
    assert read_pairs(tmp_path / "file") == [("cat", "猫"), ("dog", "狗"), ("dog", "犬")]


def test_a_first_word_without_its_translation_is_no_title(tmp_path):
    (tmp_path / "file").write_text("cat,\ndog,狗\ncow,牛\n", "utf-8")
    with pytest.raises(wv.InputError, match="line 1: expected a word and its translation"):
        read_pairs(tmp_path / "file")


def test_a_row_that_is_taken_for_a_title_is_named(tmp_path):
    (tmp_path / "file").write_text("cat dog\nsun moon 3\ncar bus 4\n")
    heard = []
    with listening_to_choices(heard.append):
        assert len(read_set(tmp_path / "file").pairs) == 2
    assert "1 row taken for a title: 'cat dog'" in heard[0]


@pytest.mark.parametrize(
    "header",
    ["en,de", "English;German", "eng\tdeu", "en-US,de_DE", "English word,Deutsch", "英语,德语", "fr it", "word,de"],
)
def test_languages_head_a_dictionary(header, tmp_path):
    delimiter = next(character for character in ",;\t " if character in header)
    (tmp_path / "file").write_text(f"{header}\ncat{delimiter}Katze\ndog{delimiter}Hund\n", "utf-8")
    assert read_pairs(tmp_path / "file") == [("cat", "Katze"), ("dog", "Hund")]


@pytest.mark.parametrize("pair", [("source", "source"), ("de", "de"), ("chinese", "中文"), ("German", "Deutsch")])
def test_a_heading_and_its_translation_are_a_pair(pair, tmp_path):
    (tmp_path / "file").write_text(f"{' '.join(pair)}\ncat chat\n", "utf-8")
    assert read_pairs(tmp_path / "file") == [pair, ("cat", "chat")]


def _write_as_r(path, columns, separator, *, has_row_numbers):
    """Save columns as R's write.table does."""

    def spell(cell):
        if cell is None:
            return "NA"
        return '"' + cell.replace('"', '\\"') + '"' if isinstance(cell, str) else str(cell)

    rows = [list(columns)]
    for number, cells in enumerate(zip(*columns.values(), strict=True), 1):
        rows.append([str(number), *cells] if has_row_numbers else cells)
    path.write_text("".join(separator.join(map(spell, cells)) + "\n" for cells in rows), "utf-8")
    return path


@pytest.mark.parametrize(("separator", "has_row_numbers"), [(" ", True), (" ", False), ("\t", True), (",", True)])
@pytest.mark.parametrize("kind", KINDS)
def test_a_table_of_rs_gives_the_same(kind, separator, has_row_numbers, tmp_path):
    read, columns, expected, _ = KINDS[kind]
    assert read(_write_as_r(tmp_path / "file", columns, separator, has_row_numbers=has_row_numbers)) == expected


@pytest.mark.parametrize("read", [wv.read_words, wv.read_user_words])
def test_a_vector_of_rs(read, tmp_path):
    words = ["ice cream", "NA", None, '5" disk', "云计算"]
    assert read(_write_as_r(tmp_path / "file", {"x": words}, " ", has_row_numbers=True)) == list(filter(None, words))
    (tmp_path / "file").write_text("x\n1 云计算\n2 cat\n", "utf-8")
    assert read(tmp_path / "file") == ["云计算", "cat"]
    (tmp_path / "file").write_text('"x"\n"云计算"\nNA\n"cat"\n', "utf-8")
    assert read(tmp_path / "file") == ["云计算", "cat"]


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("names", [[0, 1, 2], ["V1", "V2", "V3"]])
def test_default_headings_are_no_items(names, index, tmp_path):
    path = tmp_path / "file.csv"
    frame = pd.DataFrame([("cat", "猫", 8.5), ("dog", "狗", 9.5)], columns=names)
    frame.to_csv(path, index=index)
    assert read_set(path).pairs == [("cat", "猫", 8.5), ("dog", "狗", 9.5)]
    assert read_pairs(path) == [("cat", "猫"), ("dog", "狗")]
    assert wv.read_words(path) == wv.read_user_words(path) == ["cat", "dog"]


@pytest.mark.parametrize(
    "content",
    [
        '"","text","label"\n"1","fine","a"\n"2","so so",NA\n"3","poor","b"\n',
        '"text" "label"\n"1" "fine" "a"\n"2" "so so" NA\n"3" "poor" "b"\n',
        "text,label\nfine,1\nso so,NA\npoor,0\n",
        "text,label\nfine,a\nso so,#N/A\npoor,b\n",
        "text\tlabel\nfine\ta\nso so\t\\N\npoor\tb\n",
    ],
    ids=range(5),
)
def test_a_missing_label_is_no_class(content, tmp_path):
    (tmp_path / "file").write_text(content)
    with pytest.raises(wv.InputError, match="example 2, 'so so', needs one label"):
        read_labelled(tmp_path / "file")


@pytest.mark.parametrize("quote", ["", '"'])
def test_na_may_be_a_class(quote, tmp_path):
    (tmp_path / "file").write_text("_text_,_label_\n_in Ohio_,_NA_\n_in Rome_,_EU_\n".replace("_", quote))
    heard = []
    with listening_to_choices(heard.append):
        assert read_labelled(tmp_path / "file") == [("in Ohio", "na"), ("in Rome", "eu")]
    assert "the label 'NA'" in heard[0]


def test_na_is_a_word_unless_it_alone_has_no_quotes(tmp_path):
    (tmp_path / "file").write_text('"","x"\n"1","cat"\n"2",NA\n"3","dog"\n')
    assert wv.read_words(tmp_path / "file") == ["cat", "dog"]
    (tmp_path / "file").write_text("word,count\ncat,3\nNA,2\n")
    assert wv.read_words(tmp_path / "file") == ["cat", "NA"]
