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
    assert read("a b c cat\n").sections == {"questions": [("a", "b", "c", "cat")]}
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


SECTIONS = {
    "sex": [("man", "woman", "king", "queen"), ("boy", "girl", "he", "she")],
    "capital": [("Paris", "France", "Rome", "Italy"), ("北京", "中国", "东京", "日本")],
}
QUESTIONS = [(section, *question) for section, questions in SECTIONS.items() for question in questions]


def questions_as(header, line):
    return header + "".join(line.format(*question, i=i) + "\n" for i, question in enumerate(QUESTIONS))


@pytest.mark.parametrize(
    "content",
    [
        questions_as(",type,word1,word2,word3,target\n", "{i},{0},{1},{2},{3},{4}"),
        questions_as("Our questions\n\nd;c;b;a;Category;difficulty\n", "{4};{3};{2};{1};{0};0,5"),
        questions_as("Subject1,Object1,Subject2,Object2,Relation\n", "{1},{2},{3},{4},{0}"),
        questions_as("Category,A,A*,B,B*\n", "{0},{1},{2},{3},{4}").replace("sex,boy", "SEX,boy"),
        questions_as("", "q{i},{0},{1},{2},{3},{4}"),
        questions_as("", "{0}\t{1}\t{2}\t{3}\t{4}"),
        questions_as("", "{i} {1} {2} {3} {4} {0}"),
    ],
    ids=range(7),
)
def test_a_column_may_name_the_sections(read, content):
    assert read(content).sections == SECTIONS


@pytest.mark.parametrize("header", ["", "No.,first,second,third,fourth\n", ",a,b,c,d\n"])
def test_questions_may_be_numbered(read, header):
    expected = [question[1:] for question in QUESTIONS]
    assert read(questions_as(header, "{i},{1},{2},{3},{4}")).sections == {"questions": expected}


def test_numbers_that_count_up_beside_four_words_are_no_scores(read):
    expected = [question[1:] for question in QUESTIONS]
    for line in ("{i}7,{1},{2},{3},{4}", "{1},{2},{3},{4},{i}"):
        assert read(questions_as("", line)).sections == {"questions": expected}


@pytest.mark.parametrize(
    "content",
    [
        "1,cat,dog,7.5\n2,猫,1999,2\n3,#tag,sun,-1.25\n",
        "i\tcat\tdog\t7.5\nt\t猫\t1999\t2\ni\t#tag\tsun\t-1.25\n",
        "Word 1,Word 2,Human (mean),1,2\ncat,dog,7.5,7,8\n猫,1999,2,1,3\n#tag,sun,-1.25,0,1\n",
        "Pair,,Values\nword1,word2,score\ncat,dog,7.5\n猫,1999,2\n#tag,sun,-1.25\n",
    ],
    ids=range(4),
)
def test_pairs_beside_other_columns(read, content):
    assert read(content).pairs == PAIRS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("p,q,r,s,t\nf,g,h,i,j\nk,l,m,n,o\n", "Head the right ones 'word1' to 'word4'"),
        ("man,woman,king,queen,5\nboy,girl,he,she,3\n", "may hold pairs or analogies"),
        ("id,word1,word2,pos,relation\n1,cat,dog,N,like\n2,run,fly,V,like\n", "row numbers but no scores"),
    ],
)
def test_columns_that_are_in_doubt_are_not_guessed(read, content, message):
    with pytest.raises(wv.InputError, match=message):
        read(content)
