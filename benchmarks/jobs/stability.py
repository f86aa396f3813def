"""Models of resampled text, and their intervals."""

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import call, command

SETTINGS = {"runs": 5, "epochs": 1}


@kept(".runs")
def runs_file(path, prose_file, dim):
    wv.stability.train(prose_file, "cbow", dim=dim, **SETTINGS).save(path)


@made
def runs(runs_file):
    return wv.stability.load(runs_file)


JOBS = [
    call("stability.train", lambda prose_file, dim: wv.stability.train(prose_file, "cbow", dim=dim, **SETTINGS)),
    call("stability.load", lambda runs_file: wv.stability.load(runs_file)),
    call("Runs.similarity", lambda runs: runs.similarity("war", "peace")),
    call("Runs.estimate", lambda runs: runs.estimate(lambda model: model.similarity("war", "tax"), ["war", "tax"])),
    call("Runs.neighbours", lambda runs: runs.neighbours("nation")),
    call("Runs.place", lambda runs, trained: runs.place(trained.words[100:150], "war", "peace")),
    call("Runs.summary", lambda runs: runs.summary()),
    call("Runs.save", lambda runs, out: runs.save(out / "out.runs")),
    command("stability train {prose_file} --method cbow --dim {dim} --runs 5 --epochs 1 -o {out}/out.runs --force"),
    command("stability similar {runs_file} nation"),
    command("stability pair {runs_file} war peace"),
    command("stability axis {runs_file} nation jobs --left war --right peace"),
]
