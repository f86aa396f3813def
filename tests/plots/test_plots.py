import csv
import json
import warnings
from itertools import combinations

import numpy as np
import pytest
from command import run

import wordvane as wv

matplotlib = pytest.importorskip("matplotlib")

from wordvane import plots
from wordvane.plots import fonts

TOPICS = {f"topic {topic}": [f"t{topic}w{n}" for n in range(3)] for topic in range(2)}


def labels(plot):
    return [text for text in plot.axes.texts if text.get_text()]


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
@pytest.mark.slow
def test_each_format_is_written_and_repeats(model, tmp_path, ending, start):
    for name in "ab":
        plots.word_map(model, size=8).save(tmp_path / f"{name}.{ending}")
    first, second = ((tmp_path / f"{name}.{ending}").read_bytes() for name in "ab")
    assert first.startswith(start)
    assert first == second
    assert b"/Type3" not in first


def test_a_map_has_its_variance_groups_and_coordinates(model):
    plot = plots.word_map(model, ["t3w0"], groups=TOPICS)
    expected = wv.map_words(model, [*TOPICS["topic 0"], *TOPICS["topic 1"], "t3w0"])
    assert plot.axes.get_xlabel() == f"PC 1 ({expected.explained[0]:.1%} of variance)"
    assert [text.get_text() for text in plot.figure.legends[0].get_texts()] == ["others", *TOPICS]
    assert [row[3] for row in plot.rows] == ["topic 0"] * 3 + ["topic 1"] * 3 + [None]
    assert np.array([row[1:3] for row in plot.rows]) == pytest.approx(expected.points)
    assert np.asarray(plot.axes.collections[2].get_offsets()) == pytest.approx(expected.points[3:6])
    assert len({tuple(dots.get_facecolor()[0]) for dots in plot.axes.collections}) == 3


@pytest.mark.parametrize("size", [40, 400])
@pytest.mark.slow
def test_labels_never_collide_and_those_left_out_are_named(size):
    model = wv.Embeddings([f"word{n}" for n in range(size)], np.random.default_rng(0).standard_normal((size, 5)))
    plot = plots.word_map(model, size=size, groups=3, width=5)
    boxes = [text.get_window_extent() for text in labels(plot)]
    assert not any(a.padded(-0.5).overlaps(b.padded(-0.5)) for a, b in combinations(boxes, 2))
    assert sorted([*(text.get_text() for text in labels(plot)), *plot.unlabelled]) == sorted(model.words)
    assert bool(plot.unlabelled) == (size == 400)


def test_arrows_join_the_pairs(model):
    plot = plots.analogies(model, {"t0w0": "t1w0", "T0W1": "t1w1"})
    arrows = [(*text.xyann, *text.xy) for text in plot.axes.texts if not text.get_text()]
    assert arrows == [row[2:] for row in plot.rows]
    assert np.reshape(arrows, (4, 2)) == pytest.approx(wv.map_pairs(model, [("t0w0", "t1w0"), ("t0w1", "t1w1")]).points)


@pytest.mark.slow
def test_heat_maps_hold_the_librarys_numbers(model, transformer):
    plot = plots.similarities(model, ["t0w0", "t1w0"], ["t0w1", "t1w1", "t2w1"])
    assert plot.axes.collections[0].get_array()[1, 2] == pytest.approx(model.similarity("t1w0", "t2w1"), abs=1e-6)
    assert [label.get_text() for label in plot.axes.get_yticklabels()] == ["t0w0", "t1w0"]
    plot = plots.attention(transformer, "t0w1 bank", layer=1, head=2)
    assert np.asarray(plot.axes.collections[0].get_array()) == pytest.approx(
        transformer.attention("t0w1 bank", layer=1).weights[1]
    )


@pytest.mark.slow
def test_losses_are_drawn_by_epoch(model, transformer, animals):
    plot = plots.losses({"_plain": model, "deep": transformer})
    assert plot.axes.lines[0].get_xydata().tolist() == [[n, loss] for n, loss in enumerate(model.training.losses, 1)]
    assert [text.get_text() for text in plot.axes.get_legend().get_texts()] == [
        "_plain",
        "deep, training",
        "deep, held out",
    ]
    with pytest.raises(wv.SettingsError, match="keeps no losses"):
        plots.losses(animals)


@pytest.mark.slow
def test_words_stay_text_and_matplotlibs_settings_are_left_alone(tmp_path):
    words = ["$\\frac$", "<script>", "a\0b", "\udcff", "x" * 500]
    before = dict(matplotlib.rcParams)
    model = wv.Embeddings(words, np.eye(5))
    for plot in (plots.word_map(model, groups={"$_^$": words}, title="$\\bad$"), plots.similarities(model, words)):
        plot.save(tmp_path / "figure.svg")
        assert b"<script>" not in (tmp_path / "figure.svg").read_bytes()
        assert plot._repr_png_()[0].startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams) == before


@pytest.mark.slow
def test_chinese_finds_a_font_or_names_one_to_install(tmp_path, monkeypatch):
    model = wv.Embeddings(["银行", "河流", "bank"], np.eye(3))
    with monkeypatch.context() as patched:
        patched.setattr(fonts.font_manager, "findSystemFonts", list)
        with pytest.raises(wv.OutputError, match=r"of the label '银行'. Install Noto Sans CJK.*with `font`"):
            plots.word_map(model)
    if not any(font.get_char_index(ord("银")) for _, font in fonts._installed_fonts()):
        pytest.skip("needs a Chinese font")
    with warnings.catch_warnings(action="error", category=UserWarning):  # matplotlib warns of each missing glyph
        for ending in ("png", "svg", "pdf"):
            plots.similarities(model, model.words).save(tmp_path / f"figure.{ending}")


def test_what_cannot_be_drawn_is_refused(model, tmp_path):
    with pytest.raises(wv.SettingsError, match="must end in one of those"):
        plots.losses(model).save(tmp_path / "loss.jpg")
    with pytest.raises(wv.SettingsError, match="neither an installed font"):
        plots.losses(model, font="No Such Font")
    with pytest.raises(wv.SettingsError, match="in the groups 'a' and 'b'"):
        plots.word_map(model, groups={"a": ["t0w0"], "b": ["T0W0"]})
    with pytest.raises(wv.SettingsError, match="Give pairs"):
        plots.analogies(model, ["t0w0", "t0w1"])


@pytest.mark.slow
def test_the_command_draws_each_figure(model, transformer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.wv")
    transformer.save("deep.wvt")
    (tmp_path / "words.txt").write_text("t1w0\nt1w1\nunknown\n")
    groups = ["--group", "zero=t0w0,t0w1", "--group", "one=words.txt"]
    assert "'unknown'" in run("plot", "map", "model.wv", *groups, "-o", "map.pdf", "--coordinates", "map.csv")[1]
    with open("map.csv", encoding="utf-8-sig") as table:
        assert [(row["Word"], row["Group"]) for row in csv.DictReader(table)][1:3] == [
            ("t0w1", "zero"),
            ("t1w0", "one"),
        ]
    assert "exists already" in run("plot", "loss", "model.wv", "-o", "map.pdf", fails=True)[1]
    assert "colon" in run("plot", "analogies", "model.wv", "t0w0", "-o", "a.png", fails=True)[1]
    commands = {
        "analogies model.wv t0w0:t1w0 t0w1:t1w1": 2,
        "similarities model.wv t0w0 t0w1 t1w0": 3,
        "attention deep.wvt bank": 1,
        "loss model.wv": 5,
    }
    for command, size in commands.items():
        printed = run("plot", *command.split(), "-o", "figure.png", "--force", "--json")[0]
        assert len(json.loads(printed)["rows"]) == size


@pytest.mark.slow
def test_a_narrow_figure_keeps_its_map_and_its_numbers_apart():
    model = wv.Embeddings([f"word{n}" for n in range(200)], np.random.default_rng(0).standard_normal((200, 5)))
    with warnings.catch_warnings(action="error", category=UserWarning):
        plot = plots.word_map(model, groups=24, width=3.3)
    frame = plot.axes.get_window_extent()
    assert frame.height > 2 * plot.figure.dpi
    assert not frame.overlaps(plot.figure.legends[0].get_window_extent())
    for size, width in ((4, 3.3), (7, 3.3), (80, 6.5)):
        plot = plots.similarities(model, model.words[:size], width=width)
        plot.figure.canvas.draw()
        for texts in (plot.axes.texts, plot.axes.get_yticklabels()):
            assert not any(a.overlaps(b) for a, b in combinations([text.get_window_extent() for text in texts], 2))
    with pytest.raises(wv.SettingsError, match=r"200 words a side need a width of at least .* Raise `width`"):
        plots.similarities(model, model.words)
