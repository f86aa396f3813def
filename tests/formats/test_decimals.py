import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.formats import word2vec_text
from wordvane.formats.decimals import parse_lines

USUAL = " 0.5 -1.25 3 0.001"


@pytest.mark.parametrize("spelling", ["{}", "{:.6f}", "{:.5g}", "{:.9g}", "{:.14f}"])
@pytest.mark.parametrize("end", ["\n", " \n"])
def test_numbers_are_those_that_float_gives(spelling, end):
    random = np.random.default_rng(0)
    values = (
        random.normal(size=(300, 37)) * 10.0 ** random.choice([-6, -2, -1, 0, 0, 0, 0, 0, 0, 1], (300, 1))
    ).astype("f4")
    fields = [[str(value) if spelling == "{}" else spelling.format(value) for value in row] for row in values]
    words, parsed = parse_lines("".join(f"w{i} {' '.join(row)}{end}" for i, row in enumerate(fields)).encode(), 37)
    assert words == [b"w%d" % i for i in range(300)]
    assert parsed.tobytes() == np.array([list(map(float, row)) for row in fields], np.float32).tobytes()


@pytest.mark.slow
@given(st.text("0123456789.-+e_/:é", min_size=1, max_size=18) | st.from_regex(r"-?[0-9]\.[0-9]{0,16}", fullmatch=True))
def test_any_field_is_read_as_float_reads_it_or_not_at_all(field):
    parsed = parse_lines(f"w{USUAL} {field}\n".encode(), 5)
    try:
        with np.errstate(over="ignore"):
            expected = np.float32(float(field.replace("_", "x")))
    except ValueError:
        assert parsed is None
    else:
        assert parsed[1][0, -1].tobytes() == expected.tobytes()


@pytest.mark.parametrize("block", ["a 1 2\nb 1\nc 1 2 3\n", "a 1  \nb 1 2 \n", "a 1 2 3\n", "a\x0b1 2\n", "a 1 2", ""])
def test_irregular_lines_are_left_to_the_slow_reader(block):
    assert parse_lines(block.encode(), 2) is None


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_across_blocks(end, monkeypatch, tmp_path):
    monkeypatch.setattr(word2vec_text, "_BLOCK_BYTES", 61)
    lines = [f"w{i} {i % 10}.5 {i}" for i in range(200)]
    (tmp_path / "good").write_text(end.join(["200 2", *lines, ""]), newline="")
    assert wv.load(tmp_path / "good").vectors.tolist() == [[i % 10 + 0.5, i] for i in range(200)]
    (tmp_path / "bad").write_text(end.join(["200 2", *lines[:150], "w 1 x", *lines[151:], ""]), newline="")
    with pytest.raises(wv.FormatError, match="line 152"):
        wv.load(tmp_path / "bad")
    assert len(wv.load(tmp_path / "bad", limit=150)) == 150
