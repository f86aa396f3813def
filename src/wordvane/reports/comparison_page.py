"""A comparison as one HTML page that needs no other file, no network and no script."""

from html import escape

from wordvane._io.endings import ending_of, refuse_promise
from wordvane._io.outputs import PathLike, replacing
from wordvane._util.hints import hints_keywords
from wordvane.evaluation.comparison import Comparison, ModelScore, TaskResult

_METRIC_HEADINGS = {"spearman": "Spearman × 100", "accuracy": "Accuracy, %", "f1": "Entity F1"}
_STYLE = """
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5d6778; --line: #d9dee7; --card: #f4f6fa; --page: #fff;
  --best: #0b6e4f; --close: #2f62c4; --behind: #b4491f; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf2; --soft: #9aa5b8; --line: #364052; --card: #1d2330;
  --page: #12161f; --best: #52c79f; --close: #82aaff; --behind: #f09268; } }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 68rem;
  margin: 0 auto; padding: 2rem 1rem 4rem; overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; margin: 0 0 1rem; } h2 { font-size: 1.2rem; margin: 2.5rem 0 0; } p { margin: .3rem 0 .8rem; }
.verdict { background: var(--card); border-left: 4px solid var(--best); padding: .8rem 1rem; font-size: 1.1rem; }
.soft, th, small { color: var(--soft); } .scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: .4rem .7rem; text-align: right; border-bottom: 1px solid var(--line); white-space: nowrap; }
th { font-weight: 500; font-size: .85rem; } .left { text-align: left; white-space: normal; }
td:has(svg) { padding-block: 0; }
.best { color: var(--best); font-weight: 700; } .close { color: var(--close); } .behind { color: var(--behind); }
svg { display: block; width: 13rem; height: 2.3rem; overflow: visible; }
svg * { fill: currentColor; stroke: currentColor; }
svg .zero { stroke: var(--soft); stroke-dasharray: 3 3; }
"""
_METHOD = (
    "All models are scored on the same items: those that all of them cover. Intervals are 95%, from a paired "
    "bootstrap over the items and, for trained tasks, over {seeds} seeds. Within a task they hold for all pairs of "
    "models at once. A difference is clear if its interval leaves out zero, the dashed line. Training a model's "
    "vectors again would move its scores too."
)


# A model's standing in a task is also its CSS class.
_STANDING_TEXT = {"best": "highest", "close": "no clear difference", "behind": "clearly behind"}


def _standing(task: TaskResult, model: str) -> str:
    """Return whether a model is the task's best, close to the best, or clearly behind it."""
    gap = task.behind(model)
    if gap is None:
        return "best"
    return "behind" if gap.is_clear else "close"


def _chart(task: TaskResult, model: str) -> str:
    """Draw a model's difference from the best with its interval, on a scale that the task's rows share."""
    # A gap says how far a model is behind, so it is drawn negated, to the left of zero.
    left = min(0, *(-gap.interval[1] for gap in task.gaps))
    right = max(0, *(-gap.interval[0] for gap in task.gaps))

    def x(difference: float) -> str:
        return f"{3 + 94 * (difference - left) / max(right - left, 1e-9):.1f}%"  # with 3% free at each side

    gap = task.behind(model)
    middle = gap.value if gap else 0
    nearest, furthest = gap.interval if gap else (0, 0)
    return (
        f'<svg aria-hidden="true"><line class="zero" x1="{x(0)}" x2="{x(0)}" y1="0" y2="100%"/>'
        f'<line x1="{x(-furthest)}" x2="{x(-nearest)}" y1="50%" y2="50%" stroke-width="2"/>'
        f'<circle cx="{x(-middle)}" cy="50%" r="4.5"/></svg>'
    )


def _model_row(task: TaskResult, score: ModelScore) -> str:
    """Return a model's row in a task's table."""
    low, high = score.interval
    standing = _standing(task, score.model)
    gap = task.behind(score.model)
    difference = ""
    if gap:
        margin = gap.interval[1] - gap.value
        difference = f"{-100 * gap.value:+.1f} <small>± {100 * margin:.1f}</small>"
    pooling = f" <small>{score.pooling} pooling</small>" if score.pooling else ""
    return (
        f'<tr><td class="left">{escape(score.model)}{pooling}</td>'
        f"<td>{100 * score.value:.1f} <small>{100 * low:.1f} to {100 * high:.1f}</small></td>"
        f"<td>{score.coverage:.0%}</td>"
        f"<td>{difference}</td>"
        f'<td class="{standing}">{_chart(task, score.model)}</td>'
        f'<td class="left {standing}">{_STANDING_TEXT[standing]}</td></tr>'
    )


def _table(headings: list[str], rows: list[str]) -> str:
    """Return a table of rows that are HTML already, under headings that are plain text."""
    first, *others = map(escape, headings)
    head = f'<th class="left">{first}</th>' + "".join(f"<th>{heading}</th>" for heading in others)
    return f'<div class="scroll"><table><tr>{head}</tr>{"".join(rows)}</table></div>'


def _task_section(task: TaskResult) -> str:
    """Return a task's heading, verdict and table."""
    headings = ["Model", _METRIC_HEADINGS[task.metric], "Coverage", "From the highest", "", ""]
    table = _table(headings, [_model_row(task, score) for score in task.scores]) if task.scores else ""
    size = f"Scored on {task.scored:,} of {task.total:,} {task.items}."
    if task.tfidf is not None:
        size += f" On those, tf-idf scores {100 * task.tfidf:.1f}."
    return f'<h2>{escape(task.name)}</h2><p>{escape(task.verdict)} <span class="soft">{size}</span></p>{table}'


def _overview_cell(task: TaskResult, model: str) -> str:
    """Return a model's score in a task, marked by its standing; or a dash if the task could not be scored."""
    values = {score.model: score.value for score in task.scores}
    if model not in values:
        return "<td>-</td>"
    standing = _standing(task, model)
    mark = "≈ " if standing == "close" else ""
    return f'<td class="{standing}">{mark}{100 * values[model]:.1f}</td>'


def _overview(comparison: Comparison, tasks: list[TaskResult]) -> str:
    """Return the table of every model's score in every task, and its legend."""
    rows = []
    for model in comparison.ranking or comparison.models:
        cells = "".join(_overview_cell(task, model) for task in tasks)
        rows.append(f'<tr><td class="left">{escape(model)}</td>{cells}</tr>')
    legend = '<p class="soft"><small>The highest score is bold; ≈ marks no clear difference from it.</small></p>'
    return _table(["Model", *(task.name for task in tasks)], rows) + legend


def check_report(path: PathLike) -> None:
    """Raise if the name promises something other than a web page."""
    ending = ending_of(path)
    if ending not in (".html", ".htm"):
        refuse_promise(path, ending, "a web page", "End the name in .html")


def write_page(comparison: Comparison, verdict: str, path: PathLike) -> None:
    """Write the page with this wording of the verdict. The command has its own, which names options."""
    check_report(path)
    tasks = sorted(comparison.tasks.values(), key=lambda task: task.name != comparison.by)  # that task first
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Word vectors compared</title><style>{_STYLE}</style><h1>Word vectors compared</h1>"
        f'<p class="verdict">{escape(verdict)}</p>'
        f"{_overview(comparison, tasks)}"
        f"{''.join(map(_task_section, tasks))}"
        f'<h2>Method</h2><p class="soft">{_METHOD.format(seeds=comparison.seeds)}</p></html>'
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "backslashreplace")


@hints_keywords
def write_report(comparison: Comparison, path: PathLike) -> None:
    """Write a comparison of models as one web page, with a table and a chart for each task.

    Args:
        comparison: What `wordvane.compare` returned.
        path: The file to write, usually ending in .html. An existing file is replaced.

    Raises:
        SettingsError: The name's ending promises another format, such as .pdf.
        OutputError: The file cannot be written.

    Example:
        >>> model = wv.load("corpus.wv")
        >>> pairs = zip(model.words[:100], model.words[100:200])
        >>> wv.write_table("pairs.csv", ["A", "B", "Rating"], [(a, b, model.similarity(a, b)) for a, b in pairs])
        >>> comparison = wv.compare({"whole": model, "shrunk": model.shrink(dim=5)}, "pairs.csv")
        >>> wv.write_report(comparison, "report.html")
    """
    write_page(comparison, comparison.verdict, path)
