"""How models and results show in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

from wordvane._util.wording import printable

_MOST_ROWS = 100


def _cell(value: object, tag: str) -> str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    text = (
        "" if value is None else format(value, ",.3f" if isinstance(value, float) else ",") if is_number else str(value)
    )
    return f'<{tag} style="text-align:{"right" if is_number else "left"}">{_escaped(text)}</{tag}>'


def _escaped(text: str) -> str:
    return escape(printable(text))


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """It takes the notebook's own colours. The classes keep MathJax from reading a `$` in a word."""
    shown = list(islice(rows, _MOST_ROWS + 1))
    head = f"<thead><tr>{''.join(_cell(name, 'th') for name in header)}</tr></thead>" if header else ""
    body = "".join(f"<tr>{''.join(_cell(value, 'td') for value in row)}</tr>" for row in shown[:_MOST_ROWS])
    more = "<tr><td>…</td></tr>" * (len(shown) > _MOST_ROWS)
    title = f'<caption style="text-align:left;font-weight:600;caption-side:top">{_escaped(caption)}</caption>' * bool(
        caption
    )
    return f'<table class="tex2jax_ignore mathjax_ignore">{title}{head}<tbody>{body}{more}</tbody></table>'
