import json
import zipfile

import pytest

import wordvane as wv

WORDS = ["cat", "New York", "房间", "-ing"]


@pytest.mark.parametrize(
    "content",
    [
        "cat\n\n New York \n房间\n-ing\ncat",
        "cat, New York, 房间, -ing",
        "cat;New York\n房间;-ing\n",
        'Word\n"cat"\n"New York"\n房间\n\'-ing\n',
        "Our terms,,\nscore,Term,note\n1,cat,a pet\n2,New York,\n3,房间,\n4,'-ing,\n",
        "Details;;\nWord;Score;Count\ncat;0,5;1 200\nNew York;0,4;3\n房间;0,3;2\n-ing;0,2;1\n",
        "Term\ncat, New York\n房间、-ing\n",
        "cat\t5\nNew York\t4\n房间\t3\n-ing\t2\n",
    ],
)
def test_lists_as_people_keep_them(content, tmp_path):
    (tmp_path / "list").write_text(content, "utf-8-sig", newline="\r\n")
    assert wv.read_words(tmp_path / "list") == WORDS


def test_a_word_may_have_a_comma_or_be_a_heading(tmp_path):
    (tmp_path / "list").write_text("word\n1,000\nterm\n")
    assert wv.read_words(tmp_path / "list") == ["word", "1,000", "term"]


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="list.txt"):
        (tmp_path / name).write_text(content, "utf-8")
        return tmp_path / name

    return saved


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "words", [["seed", "soil", "water"], ["Seeds", "Soil", "Water"], ["term", "loan", "rate"], ["词", "诗", "曲"]]
)
def test_a_first_word_that_could_be_a_heading_is_kept(saved, name, words):
    assert wv.read_words(saved("\n".join(words), name)) == words
    assert wv.read_words(saved(",".join(words), name)) == words


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Seed\nsoil\nwater\n", ["soil", "water"]),
        ("seed\n土壤\n水\n", ["土壤", "水"]),
        ("word\nsoil\nwater\n", ["soil", "water"]),
        ("Term\nParis\nLondon\n", ["Paris", "London"]),
        ("Our garden words\n\nWord\nsoil\nwater\n", ["soil", "water"]),
        ("seed,25\nsoil,12\nwater,3\n", ["seed", "soil", "water"]),
        ("seed,soil\nwater,root\n", ["seed", "soil", "water", "root"]),
        ("term,meaning\nsoil,the ground\nwater,a drink\n", ["soil", "water"]),
        ("Seed,Word,Cosine\nfarm,soil,0.5\nfarm,water,0.4\n", ["soil", "water"]),
        (",name,uses\n0,soil,5\n1,water,4\n", ["soil", "water"]),
        ("".join(f"w{i},{('good', 'bad')[i % 2]}\n" for i in range(8)), [f"w{i}" for i in range(8)]),
        ("[UNK]\n[CLS]\n,\n#\n、\n", ["[UNK]", "[CLS]", ",", "#", "、"]),
        ('Our garden words\n""\nWord\nsoil\nwater\n', ["soil", "water"]),
        ("Details,Values\nWord,Count\nsoil,5\nwater,4\n", ["soil", "water"]),
        ("```csv\nWord,Count\nsoil,5\nwater,4\n```\n", ["soil", "water"]),
        ("Word,Count,Note\n", []),
        ("item,count\n101,5\n102,7\n", ["101", "102"]),
        ("war,1914,army\npeace,treaty,truce\n", ["war", "1914", "army", "peace", "treaty", "truce"]),
        ("['soil', 'water']", ["soil", "water"]),
        ("Word,1990,2000\nsoil,5,6\nwater,4,3\n", ["soil", "water"]),
        ("seed,noun\n" + "".join(f"w{i},noun\n" for i in range(8)), ["seed", *(f"w{i}" for i in range(8))]),
    ],
    ids=range(21),
)
def test_headings_and_columns(saved, content, words):
    assert wv.read_words(saved(content, "list.csv")) == words


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(WORDS),
        json.dumps(WORDS, indent=1),
        json.dumps({"stop": WORDS}),
        json.dumps(dict.fromkeys(WORDS, 3)),
        "\n".join(json.dumps({"note": "a b", "word": word}) for word in WORDS),
    ],
    ids=range(5),
)
def test_lists_in_json(saved, content):
    assert wv.read_words(saved(content, "list.json")) == WORDS


def test_an_empty_column_of_words_is_an_error(saved):
    with pytest.raises(wv.InputError, match="no words in its column 'Word'"):
        wv.read_words(saved("Word,Count\n,5\n,4\n"))


def test_a_long_object_gives_all_its_keys(saved):
    words = [f"w{i}" for i in range(1_500)]
    assert wv.read_words(saved(json.dumps(dict.fromkeys(words, 1)))) == words


def test_of_several_lists_none_is_picked(saved):
    with pytest.raises(wv.InputError, match="cannot tell which column holds the words"):
        wv.read_words(saved('{"good": ["fine"], "bad": ["poor"]}', "list.json"))


@pytest.mark.slow
def test_a_sheet_that_understates_its_size_is_read_whole(tmp_path):
    wv.write_table(tmp_path / "right.xlsx", ["Count", "Word"], enumerate(WORDS))
    with zipfile.ZipFile(tmp_path / "right.xlsx") as right, zipfile.ZipFile(tmp_path / "wrong.xlsx", "w") as wrong:
        assert b'<dimension ref="A1:B5"/>' in right.read("xl/worksheets/sheet1.xml")
        for name in right.namelist():
            wrong.writestr(name, right.read(name).replace(b'ref="A1:B5"', b'ref="A1"'))
    assert wv.read_words(tmp_path / "wrong.xlsx") == WORDS


ENTRIES = ["云存储", "Blue Lake大厦", "machine learning", "C++", "1,2-二氯乙烷", "vitamin c"]


@pytest.mark.parametrize(
    "line", ["{}", "{} 5", "{} 5 n", "{} nz", "{}  300 LOC", "{}\t5", "{}\tn\t5", '"{}",5,n', "{} 11.7", " {} \r"]
)
def test_a_dictionarys_entry_may_hold_spaces_and_symbols(saved, line):
    content = "# ours\n" + "\n".join(map(line.format, ENTRIES))
    assert wv.read_user_words(saved(content)) == ENTRIES


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            "云计算 5\n李小福 2 nr\n好用\nEdu Trust认证 2000\n分词 i\n",
            ["云计算", "李小福", "好用", "Edu Trust认证", "分词"],
        ),
        ("iPhone 15\n华为 Mate\nWindows 10 Pro\n云存储\n", ["iPhone 15", "华为 Mate", "Windows 10 Pro", "云存储"]),
        ("iPhone 15 30 nz\n云存储 5\n", ["iPhone 15", "云存储"]),
        ("黛玉 人名\n宝玉 人名\nBlue Lake\nSalt Lake\n", ["黛玉", "宝玉", "Blue Lake", "Salt Lake"]),
        ("黛玉 nr 12 n 3\n宝玉 nr 5\n", ["黛玉", "宝玉"]),
        ("word freq tag\n黛玉 3 nr\n", ["黛玉"]),
        ("序号,词语,词性\n1,黛玉,nr\n2,宝玉,nr\n", ["黛玉", "宝玉"]),
        ("1,2-二氯乙烷\n1,3-丁二烯\n", ["1,2-二氯乙烷", "1,3-丁二烯"]),
        ("1,2-二氯乙烷\n2,3-丁二醇\n", ["1,2-二氯乙烷", "2,3-丁二醇"]),
        ("黛玉,nr\n宝玉,nr\n", ["黛玉", "宝玉"]),
        ("", []),
        ("黛玉、宝玉、宝钗\n", ["黛玉", "宝玉", "宝钗"]),
        ("Blue Lake 5 n\niPhone 15\t3\n晴雯\t4\n", ["Blue Lake", "iPhone 15", "晴雯"]),
        ("云计算 5 n\ntoken\n黛玉 # a name\n", ["云计算", "token", "黛玉"]),
    ],
    ids=range(14),
)
def test_the_other_lines_tell_what_is_a_count_or_a_tag(saved, content, words):
    assert wv.read_user_words(saved(content)) == words


@pytest.mark.parametrize("read", [wv.read_words, wv.read_user_words])
@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "content",
    [
        '"","x"\n"1","云计算"\n"2","New York"\n',
        '"";"x"\n"17";"云计算"\n"4";"New York"\n',
        '"","V1","V2"\n"1","云计算",5\n"2","New York",3\n',
        '"x"\n"云计算"\n"New York"\n',
        ",0\n0,云计算\n1,New York\n",
        "\t0\t1\n0\t云计算\t5\n1\tNew York\t3\n",
        "1,云计算\n2,New York\n",
        "id,name\nA1,云计算\nA2,New York\n",
        "ID;Thing\nA1;云计算\nA2;New York\n",
        "Category,Name\nidea,云计算\nplace,New York\n",
        "Type,Thing\nnoun,云计算\nnoun,New York\n",
        "类别,名称\n技术,云计算\n地点,New York\n",
    ],
    ids=range(12),
)
def test_row_numbers_ids_and_their_headings_are_no_words(saved, read, name, content):
    assert read(saved(content, name)) == ["云计算", "New York"]


def test_the_heading_0_is_a_word_among_numbers(saved):
    assert wv.read_words(saved("0\ncat\ndog\n", "list.csv")) == ["cat", "dog"]
    assert wv.read_words(saved("0\n1\ncat\n", "list.csv")) == ["0", "1", "cat"]
    assert wv.read_words(saved('"","x"\n"1","1914"\n"2","1939"\n')) == ["1914", "1939"]


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "content",
    [
        "word,sentence,text",
        "Keyword,Text",
        "word, count, score",
        "词语,句子,文本",
        "words, terms, labels\ncats, dogs, birds",
        "name, type, class\nkind, sort, group",
    ],
)
def test_a_list_of_words_that_also_head_columns(saved, name, content):
    assert wv.read_words(saved(content, name)) == content.replace(",", " ").split()


def test_a_written_table_of_no_words_gives_none(tmp_path):
    wv.write_table(tmp_path / "list.csv", ["Word", "Sentence"], [])
    assert wv.read_words(tmp_path / "list.csv") == []
