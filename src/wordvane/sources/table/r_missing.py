"""R's missing value. R quotes every string, so in its files a bare NA is no value, while "NA" is those two letters."""

import re

from wordvane.sources.table.quoting import Dialect

_QUOTED_WORD = re.compile(r'(^|[ \t,;|])"[\w.]+"([ \t,;|]|$)', re.MULTILINE)  # which needs no quotes


def quotes_like_r(first_line: str, dialect: Dialect, *, is_header: bool) -> bool:
    """Return whether a table's first line has quotes that only a program which quotes every string would write."""
    return dialect.quote == '"' and bool((is_header and first_line.startswith('"')) or _QUOTED_WORD.search(first_line))


def without_bare_na(text: str, dialect: Dialect) -> str:
    """Return lines that begin at a row with each bare NA as an empty cell in quotes, which is just as long."""
    boundary = re.escape(dialect.delimiter + "\n")
    bare_na = f"NA(?<![^{boundary}]NA)(?![^{boundary}])"
    if not re.search(bare_na, text):
        return text
    quoted = r'"(?:[^"\\]++|\\.)*+"?' if dialect.escape else '"[^"]*+"?'  # a doubled quote ends one and begins the next
    return re.sub(f"{quoted}|{bare_na}", lambda match: '""' if match[0] == "NA" else match[0], text, flags=re.DOTALL)
