"""Showing models and results as HTML tables in a notebook."""

from collections.abc import Iterable, Sequence
from itertools import islice

from wordvane._util.wording import printable

_MAX_ROWS = 100


def _escape(text: str) -> str:
    from html import escape  # here, since its table of entities would slow every load

    return escape(printable(text))


def _cell(value: object, tag: str) -> str:
    """Return one cell. Numbers are aligned to the right, and None is left blank."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        text = format(value, ",.3f" if isinstance(value, float) else ",")
        alignment = "right"
    else:
        text = "" if value is None else str(value)
        alignment = "left"
    return f'<{tag} style="text-align:{alignment}">{_escape(text)}</{tag}>'


def _row(values: Iterable[object], tag: str) -> str:
    cells = "".join(_cell(value, tag) for value in values)
    return f"<tr>{cells}</tr>"


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return the HTML of a table of the first rows, in the notebook's own colours. Caption and header may be empty."""
    html = ['<table class="tex2jax_ignore mathjax_ignore">']  # the classes keep MathJax from reading a `$` in a word
    if caption:
        html.append(f'<caption style="text-align:left;font-weight:600;caption-side:top">{_escape(caption)}</caption>')
    if header:
        html.append(f"<thead>{_row(header, 'th')}</thead>")
    first_rows = list(islice(rows, _MAX_ROWS + 1))
    html.append("<tbody>")
    html += [_row(row, "td") for row in first_rows[:_MAX_ROWS]]
    if len(first_rows) > _MAX_ROWS:
        html.append("<tr><td>…</td></tr>")
    html.append("</tbody></table>")
    return "".join(html)
