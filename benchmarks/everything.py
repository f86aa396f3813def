"""Time every command and public call, on a small and a large input, beside its peer where there is one.

The jobs are in jobs/. Both sides use every core that the process may use, so set the threads with taskset.
A peer that is not installed is left out, with a note.
"""

import argparse
import json
import logging
import math
import os
import re
import sys
import tempfile
import traceback
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path

import measure
from common import duration, show, show_header, show_machine
from jobs import JOBS
from jobs.inputs import SIZES, Inputs
from jobs.job import OURS, Job

BUDGET = 0.15  # seconds of repeats for each job
PATIENCE = 0.7  # seconds; a longer call is not repeated if the job has already run, and so has imported and compiled


@dataclass(frozen=True)
class Row:
    """One job on one size, with the timing of wordvane and of the fastest peer."""

    job: str
    size: str
    ours: measure.Timing
    peer: str | None
    theirs: measure.Timing | None

    @property
    def ratio(self) -> float | None:
        """How many times as fast as the peer wordvane is."""
        return self.theirs.seconds / self.ours.seconds if self.theirs else None

    @property
    def cpu_ratio(self) -> float | None:
        """The same in processor time, which is the better guide on a busy machine."""
        return self.theirs.cpu_seconds / self.ours.cpu_seconds if self.theirs else None


def time_job(job: Job, inputs: Inputs, patience: float) -> Row:
    """Prepare each side's inputs, and then time the sides in turns."""
    sides = {}
    for name, prepare in job.sides.items():
        try:
            sides[name] = prepare(inputs)
        except ModuleNotFoundError as error:
            if name == OURS:
                raise
            print(f"{job.name}: left out {name}, for want of {error.name}.", file=sys.stderr)
    timings = dict(zip(sides, measure.calls(*sides.values(), budget=BUDGET, rounds=1, patience=patience), strict=True))
    ours = timings.pop(OURS)
    peer = min(timings, key=lambda name: timings[name].seconds, default=None)
    return Row(job.name, inputs.size.name, ours, peer, timings.get(peer))


def time_jobs(jobs: list[Job], sizes: list[str], folder: Path, data: Path | None) -> tuple[list[Row], list[str]]:
    """Return the rows, and the names of the jobs that failed. Each row is also told on standard error."""
    rows, failed = [], []
    for size in sizes:
        patience = math.inf if size == sizes[0] else PATIENCE
        with tempfile.TemporaryDirectory() as scratch:
            inputs = Inputs(SIZES[size], folder / size, data, Path(scratch))
            for job in jobs:
                try:
                    row = time_job(job, inputs, patience)
                except (Exception, SystemExit):  # a failed process exits; one job should not cost all the others
                    traceback.print_exc()
                    failed.append(f"{job.name} ({size})")
                    continue
                against = f", {row.ratio:.2f}× {row.peer} ({row.cpu_ratio:.2f}× by CPU)" if row.ratio else ""
                print(f"{row.job} ({size}): {duration(row.ours.seconds)}{against}", file=sys.stderr, flush=True)
                rows.append(row)
    return rows, failed


def show_tables(rows: list[Row]) -> None:
    """Print the jobs with a peer, worst ratio first, and then the others, slowest first."""
    show_header("Job", "Size", "Ratio", "wordvane", "Its first call", "Peer", "The peer")
    for row in sorted((row for row in rows if row.ratio), key=lambda row: row.ratio):
        ours = [duration(row.ours.seconds), duration(row.ours.first_seconds)]
        show(row.job, row.size, f"{row.ratio:.2f}×", *ours, row.peer, duration(row.theirs.seconds))
    show_header("Job without a peer", "Size", "wordvane", "Its first call")
    for row in sorted((row for row in rows if not row.ratio), key=lambda row: -row.ours.seconds):
        show(row.job, row.size, duration(row.ours.seconds), duration(row.ours.first_seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where prepared inputs are kept from run to run; about 3 GB")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("WORDVANE_DATA"),
        help="the folder with corpora/, eval/ and tasks/ (default: WORDVANE_DATA)",
    )
    parser.add_argument("--only", nargs="+", default=[""], metavar="PATTERN", help="searched for in 'area/job'")
    parser.add_argument("--size", choices=SIZES, help="default: small and large; tiny only shows that the jobs run")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the rows there")
    options = parser.parse_args()

    jobs = [job for job in JOBS if any(re.search(pattern, f"{job.area}/{job.name}") for pattern in options.only)]
    if not jobs:
        parser.error(f"no job matches. The areas are: {', '.join(dict.fromkeys(job.area for job in JOBS))}.")
    if options.data:
        os.environ["WORDVANE_DATA"] = str(options.data)  # where named sets are looked for
    warnings.simplefilter("ignore")  # small inputs draw advice from both sides
    logging.disable(logging.WARNING)

    show_machine(len(os.sched_getaffinity(0)), [])
    rows, failed = time_jobs(jobs, [options.size] if options.size else ["small", "large"], options.folder, options.data)
    show_tables(rows)
    if options.json:
        options.json.write_text(json.dumps([asdict(row) | {"ratio": row.ratio} for row in rows], indent=1))
    if failed:
        sys.exit(f"These failed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
