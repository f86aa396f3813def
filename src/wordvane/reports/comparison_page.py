"""A comparison as one HTML page that needs no other file, no network and no script."""

from html import escape

from wordvane._io.endings import ending_of, refuse_promise
from wordvane._io.outputs import PathLike, replacing
from wordvane.evaluation.comparison import Comparison, ModelScore, TaskResult

_METRICS = {"spearman": "Spearman × 100", "accuracy": "Accuracy, %", "f1": "Entity F1"}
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


def _standing(task: TaskResult, model: str) -> str:
    gap = task.behind(model)
    return "best" if gap is None else "behind" if gap.is_clear else "close"


def _chart(task: TaskResult, model: str) -> str:
    """The model's difference from the best, on a scale that the task's rows share."""
    gaps = task.gaps
    low, high = min(0, *(-one.interval[1] for one in gaps)), max(0, *(-one.interval[0] for one in gaps))

    def at(value: float) -> str:
        return f"{3 + 94 * (value - low) / max(high - low, 1e-9):.1f}%"

    gap = task.behind(model)
    middle, (nearest, furthest) = (gap.value, gap.interval) if gap else (0, (0, 0))
    return (
        f'<svg aria-hidden="true"><line class="zero" x1="{at(0)}" x2="{at(0)}" y1="0" y2="100%"/>'
        f'<line x1="{at(-furthest)}" x2="{at(-nearest)}" y1="50%" y2="50%" stroke-width="2"/>'
        f'<circle cx="{at(-middle)}" cy="50%" r="4.5"/></svg>'
    )


def _row(task: TaskResult, score: ModelScore) -> str:
    gap, standing, (low, high) = task.behind(score.model), _standing(task, score.model), score.interval
    behind = f"{-100 * gap.value:+.1f} <small>± {100 * (gap.interval[1] - gap.value):.1f}</small>" if gap else ""
    words = {"best": "highest", "close": "no clear difference", "behind": "clearly behind"}[standing]
    return (
        f'<tr><td class="left">{escape(score.model)}</td>'
        f"<td>{100 * score.value:.1f} <small>{100 * low:.1f} to {100 * high:.1f}</small></td>"
        f'<td>{score.coverage:.0%}</td><td>{behind}</td><td class="{standing}">{_chart(task, score.model)}</td>'
        f'<td class="left {standing}">{words}</td></tr>'
    )


def _table(headings: list[str], rows: list[str]) -> str:
    first, *others = map(escape, headings)
    head = f'<th class="left">{first}</th>' + "".join(f"<th>{heading}</th>" for heading in others)
    return f'<div class="scroll"><table><tr>{head}</tr>{"".join(rows)}</table></div>'


def _section(task: TaskResult) -> str:
    headings = ["Model", _METRICS[task.metric], "Coverage", "From the highest", "", ""]
    table = _table(headings, [_row(task, score) for score in task.scores]) if task.scores else ""
    counted = f"Scored on {task.scored:,} of {task.total:,} {task.items}."
    return f'<h2>{escape(task.name)}</h2><p>{escape(task.verdict)} <span class="soft">{counted}</span></p>{table}'


def _overview(comparison: Comparison, tasks: list[TaskResult]) -> str:
    def cell(task: TaskResult, model: str) -> str:
        value = next((f"{100 * score.value:.1f}" for score in task.scores if score.model == model), None)
        standing = value and _standing(task, model)
        return f'<td class="{standing}">{"≈ " * (standing == "close")}{value}</td>' if value else "<td>-</td>"

    rows = [
        f'<tr><td class="left">{escape(model)}</td>{"".join(cell(task, model) for task in tasks)}</tr>'
        for model in comparison.ranking or comparison.models
    ]
    legend = '<p class="soft"><small>The highest score is bold; ≈ marks no clear difference from it.</small></p>'
    return _table(["Model", *(task.name for task in tasks)], rows) + legend


def check_report(path: PathLike) -> None:
    """Raise now if the name promises something other than a web page."""
    if (ending := ending_of(path)) not in (".html", ".htm"):
        refuse_promise(path, ending, "a web page", "End the name in .html")


def write_report(comparison: Comparison, path: PathLike) -> None:
    """Write the comparison as a page with charts."""
    check_report(path)
    tasks = sorted(comparison.tasks.values(), key=lambda task: task.name != comparison.by)
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Word vectors compared</title><style>{_STYLE}</style><h1>Word vectors compared</h1>"
        f'<p class="verdict">{escape(comparison.verdict)}</p>{_overview(comparison, tasks)}'
        f"{''.join(map(_section, tasks))}"
        f'<h2>Method</h2><p class="soft">{_METHOD.format(seeds=comparison.seeds)}</p></html>'
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "backslashreplace")
