"""Joining the lines of hard-wrapped prose."""

import pytest

from wordvane.text.layout import LINE_END_HYPHEN, join_lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("an exam-\nple", "an exam|ple"),
        ("an exam\u2010 \n  ple", "an exam|ple"),
        ("an exam-\n\fple", "an exam|ple"),
        ("AN EXAM-\nPLE", "AN EXAM|PLE"),
        ("an X-\nray", "an X|ray"),
        ("pre\u0301-\nsent", "pre\u0301|sent"),
        ("an exam\u00ad\nple", "an example"),
        ("anti-\nAmerican", "anti-American"),
        ("NATO-\nled", "NATO-led"),
        ("a pause -\nand more", "a pause - and more"),
        ("a pause--\nand more", "a pause-- and more"),
        ("cut off-\n\nand more", "cut off-\nand more"),
    ],
)
def test_only_a_doubtful_hyphen_is_marked(text, expected):
    joined = join_lines(text, keep_paragraphs=True, mend_words=True, mark_hyphens=True)
    assert joined == expected.replace("|", LINE_END_HYPHEN)


def test_text_that_is_to_be_shown_has_no_marks_and_is_judged_by_itself():
    text = "A Well-\nknown ex-\nam-\nple is well-known, like the 21st-\ncentury cafe\u0301-\ntable."
    joined = join_lines(text, keep_paragraphs=True, mend_words=True)
    assert joined.startswith("A Well-known example is well-known,")
    assert LINE_END_HYPHEN not in joined
