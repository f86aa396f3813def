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
