"""The short cut for plain files gives what the general reader does, or leaves the file to it."""

import pytest

from wordvane._util.choices import listening_to_choices
from wordvane.evaluation.plain_sets import read_plain_set
from wordvane.evaluation.word_sets import open_set, parse_set
from wordvane.sources.small_tables import text_rows


@pytest.fixture
def write(tmp_path):
    def write(content):
        (tmp_path / "set.txt").write_bytes(content.encode())
        return tmp_path / "set.txt"

    return write


@pytest.mark.parametrize(
    "content",
    [
        "cat\tdog\t7.5\nsun\tmoon\t-2\nx-ray\tB12\t10.00",
        "# A set, by us (2002)\n# Word 1\tWord 2\tHuman (mean)\ncat\tdog\t7.5\nsun\tmoon\t2\n\n",
        "cat dog 1\r\n猫 狗 2\r\nsun moon 3\r\n",
        "word1\tword2\t1\ncat\tdog\t2\n",
        ": capital-cities\nParis France Rome Italy\n: B\n北京 中国 东京 日本\n: capital-cities\na b c d\n",
    ],
    ids=range(5),
)
def test_both_readers_give_and_say_the_same(write, content):
    path = write(content)
    said = []
    with listening_to_choices(said.append):
        plain_set = read_plain_set(path, None)
    with listening_to_choices(said.append):
        table = open_set(path, None)
        assert parse_set(table, text_rows(table)) == plain_set
    assert said == [said[0]] * 2


@pytest.mark.parametrize(
    "content",
    [
        "",
        "word1\tword2\tscore\ncat\tdog\t1\n",
        "1\t2\t3\n4\t5\t6\n",
        '"cat"\t"dog"\t1\n',
        "cat\tdog\t1\nsun\tNA\t2\n",
        "cat\tdog\t1\nsun moon 2\n",
        "cat\tdog\t1e999\n",
        "a cat sits\ta dog runs\t1\n",
        "今天天气很好啊\t今天天气不错\t1\n",
        "\ufeffcat\tdog\t1\n",
        ": s\na b c d\na b c\n",
        ": s\n: t\na b c d\n",
    ],
    ids=range(12),
)
def test_anything_else_is_left_to_the_general_reader(write, content):
    assert read_plain_set(write(content), None) is None
