"""`progress=True`, wherever a program runs."""

import io
import sys
from types import SimpleNamespace

import pytest

import wordvane as wv
from wordvane.progress import draws_progress, reporter

TEXTS = ["the cat sat on the mat"] * 50


@draws_progress
def job(*, fail=False, progress=None):
    for done in (0, 5):
        reporter(progress)(wv.Progress("embedding", done, 10, unit="texts"))
        reporter(progress)(wv.Progress("training", done + 3, 10))
    if fail:
        raise KeyboardInterrupt


def test_a_log_gets_a_line_for_each_stage_and_one_at_the_end(capsys):
    wv.train(TEXTS, dim=4, threads=1, progress=True)
    output = capsys.readouterr()
    assert output.out == ""
    assert "Reading: 300 tokens" in output.err
    assert output.err.splitlines()[-1].startswith(f"Training [{'#' * 24}] 100% in ")


def test_false_draws_nothing(capsys):
    wv.train(TEXTS, dim=4, threads=1, progress=False)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("fail", [False, True])
def test_a_terminal_gets_its_cursor_and_its_stream_back(fail, monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    try:
        job(fail=fail, progress=True)
    except KeyboardInterrupt:
        assert fail
    assert sys.stderr is terminal
    assert "80%" in terminal.getvalue()
    assert terminal.getvalue().rindex("\x1b[?25h") > terminal.getvalue().rindex("\x1b[?25l")
    assert ("100% in" in terminal.getvalue()) != fail


def test_a_notebook_gets_one_output_that_is_updated(monkeypatch, capsys):
    frames = []
    handle = SimpleNamespace(update=lambda frame, raw: frames.append(frame))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=None)))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=lambda *_, **__: handle))
    job(progress=True)
    assert frames[2]["text/html"].startswith('Embedding <progress value="0.500"></progress> 50%')
    assert "100% in" in frames[-1]["text/plain"]
    assert capsys.readouterr() == ("", "")
