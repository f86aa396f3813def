"""How long jobs tell of their progress.

reports.py   what the `progress` callback is given
option.py    what users may pass as `progress`
timing.py    speeds, and the time that is left
bars.py      the bar that `progress=True` draws
"""

from wordvane.progress.option import ProgressOption, draws_progress, reporter
from wordvane.progress.reports import OnProgress, Progress, Stage

__all__ = ["OnProgress", "Progress", "ProgressOption", "Stage", "draws_progress", "reporter"]
