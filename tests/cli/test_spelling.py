"""The library's messages name Python's parameters, and the command shows them as options."""

import json

import pytest
from command import all_commands, flags_of, invoke

import wordvane as wv
from wordvane.cli.shared import spelling
from wordvane.cli.shared.printing import note
from wordvane.cli.shared.spelling import with_options


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Lower `min_count`, or pass `sample=0`.", "Lower --min-count, or pass --sample 0."),
        ("Pass `unit='line'` (or `simplify=True`)", "Pass --unit line (or --simplify)"),
        ("Pass `centre=False` or `dynamic_window=False`?", "Pass --no-centre or --fixed-window?"),
        ("The models' word 'a `dim` b' isn't in `vectors`.", "The models' word 'a `dim` b' isn't in --vectors."),
        (
            """It is not in "it's `dim` here". Pass `position`.""",
            """It is not in "it's `dim` here". Pass --position.""",
        ),
        ("Pass `column='My review'`.", "Pass --column 'My review'."),
    ],
)
def test_parameters_become_options(message, expected):
    assert with_options(message) == expected


@pytest.mark.parametrize("message", ["'`dim`' is not in the vocabulary.", "Cannot read a`dim`b.txt", "`Dim` or ``"])
def test_quoted_words_and_names_of_files_stay(message):
    assert with_options(message) == message


def test_the_irregular_spellings_are_real_options():
    flags = {flag for command in all_commands().values() for flag in flags_of(command)}
    assert {option.split()[0] for option in spelling._IRREGULAR.values()} <= flags


def test_a_note_is_respelled(capsys):
    note("Note: lower `dim`.")
    assert capsys.readouterr().err == "Note: lower --dim.\n"


def test_a_users_words_are_never_respelled():
    wv.Embeddings(["`dim`", "`sample`", "cat"], [[1, 0], [1, 1], [0, 1]]).save("ticks.wv")
    out, err = invoke("similar", "ticks.wv", "`dim`", "a `window` b")
    assert out.split()[:2] == ["`dim`", "`sample`"]
    assert "'a `window` b'" in err
    assert "`dim` `sample` cat" in invoke("info", "ticks.wv")[0]


def test_the_verdict_of_a_comparison_names_the_option_everywhere(folder, model):
    model.using("output").save("other.wv")
    for name in ("first", "second"):
        (folder / name).write_text("".join(f"t0w{i % 10} t{i % 4}w{i // 4} {9 - i % 4}\n" for i in range(40)))
    arguments = ["compare", "model.wv", "other.wv", "--task", "first", "--task", "second"]
    text, _ = invoke(*arguments, "--html", "page.html")
    verdict = json.loads(invoke(*arguments, "--json")[0])["verdict"]
    assert "--by" in verdict
    assert verdict in text
    assert verdict in (folder / "page.html").read_text("utf-8")
