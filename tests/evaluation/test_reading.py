import pytest

import wordvane as wv
from wordvane.evaluation.word_sets import read_set

PAIRS = [("cat", "dog", 7.5), ("猫", "1999", 2.0), ("#tag", "sun", -1.25)]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "set").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_set(tmp_path / "set")

    return read


@pytest.mark.parametrize(
    "content",
    [
        "cat\tdog\t7.5\n猫\t1999\t2\n#tag\tsun\t-1.25",
        "# a comment 1\ncat  dog 7.5 \n\n猫 1999 2\n#tag sun -1.25\n",
        "cat dog 7,5\n猫 1999 2\n#tag sun -1,25\n",
        'word1,word2,score\r\n"cat","dog","7.5"\r\n,,\r\n猫, 1999, 2\r\n#tag,sun,-1.25\r\n'.encode("utf-8-sig"),
        "sep=;\nMy pairs;;\n\nA;B;Rating;\ncat;dog;7,5;\n猫;1999;2;\n#tag;sun;-1,25;\n".encode("utf-16"),
        ",word1,word2,similarity\n0,cat,dog,7.5\n1,猫,1999,2\n2,#tag,sun,-1.25\n",
        "word1\tword2\tPOS\tSimLex999\tconc\ncat\tdog\tN\t7.5\t4\n猫\t1999\tN\t2\t3\n#tag\tsun\tA\t-1.25\t1\n",
        ",cat,,dog,７．５\n,猫,,1999,2\n,#tag,,sun,-1.25\n",
        "7.5|cat|dog\n2|猫|1999\n-1.25|#tag|sun\n",
    ],
    ids=range(9),
)
def test_pairs_as_people_save_them(read, content):
    assert read(content).pairs == PAIRS


def test_items_may_be_numbers_or_phrases(read):
    assert read("17 4 0.5\n3 9 1\n").pairs == [("17", "4", 0.5), ("3", "9", 1)]
    assert read('"york, new",los angeles,3\n').pairs == [("york, new", "los angeles", 3)]


@pytest.mark.parametrize(
    "content",
    [
        ": royal family\nman king woman queen\n: years\n1 2 3 4\n",
        "My questions\r\n: royal family,,,\r\nman,king,woman,queen\r\n,,,\r\n:years,,,\r\n1,2,3,4\r\n",
        ":\troyal family\nman\tking\twoman\tqueen\n:\tyears\n1\t2\t3\t4\n",
    ],
    ids=range(3),
)
def test_analogies_as_people_save_them(read, content):
    assert read(content).sections == {
        "royal family": [("man", "king", "woman", "queen")],
        "years": [("1", "2", "3", "4")],
    }


def test_analogies_without_sections(read):
    assert read("A,B,C,D\nman,king,woman,queen\n").sections == {"questions": [("man", "king", "woman", "queen")]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no pairs or questions"),
        ("a b 1\nc d high\ne f 2\n", "line 2: expected two words and a score"),
        ("a b 1\nc 2\ne f 2\n", "line 2"),
        ("a,b,1\nc,,3\ne,f,2\n", "line 2"),
        ("a b 1\nc d nan\ne f 2\n", "line 2"),
        ("one,two,score\na,b,high\nc,d,1\ne,f,2\ng,h,3\n", "line 2"),
        ("a,b,\nc,d,1\ne,f,2\n", "line 1"),
        ("a b N/A\nc d 1\ne f 2\n", "line 1"),
        ("a;b;about 3\nc;d;1\ne;f;2\n", "line 1"),
        (": s\na b c d\na b c\na b c d\n", "line 3: expected four words"),
        ("a b 1 2\nc d 3 4\n", "2 columns of numbers. Keep one, or head the right one 'score'"),
        ("a b c\nd e f\n", "none of scores. Lines must be 'word word score'"),
        (b"a b 1\ncaf\xe9 b 2\n", "line 2.*`encoding="),
    ],
    ids=range(13),
)
def test_bad_sets(read, content, message):
    with pytest.raises(wv.InputError, match=message):
        read(content)
