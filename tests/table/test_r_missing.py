"""R's bare NA is no value, whichever way a table is read."""

import pytest

from wordvane.sources.table import text_table

HEADER = '"id","text"\n'
BODY = '1,NA\n2,"NA"\n3,"a,NA,b ""c"",NA\nNA"\nNA,"d"\n'
ROWS = [["1", ""], ["2", "NA"], ["3", 'a,NA,b "c",NA\nNA'], ["", "d"]]


def test_only_the_bare_one_is_missing():
    table = text_table("t", HEADER + BODY)
    assert table.sample == [row.cells for row in table.rows()] == ROWS
    assert [cell for batch in table.batches(["text"]) for cell in batch.columns[0]] == [text for _, text in ROWS]
    assert "NA for missing values" in table.description


def test_the_first_may_come_after_the_sample():
    table = text_table("t", HEADER + '0,"x"\n' * 2000, [BODY])
    assert [row.cells for row in table.rows()][-4:] == ROWS


@pytest.mark.parametrize("text", ["id,text\n1,NA\n", '"id","text"\n"1","NA"\n'])
def test_other_programs_have_no_such_mark(text):
    table = text_table("t", text)
    assert table.sample == [["1", "NA"]]
    assert "NA" not in table.description
