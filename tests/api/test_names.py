"""What `dir`, `help` and type checkers see, and how the library's messages spell a parameter."""

import ast
import pydoc
import re
import subprocess
import sys
from pathlib import Path

import pytest

import wordvane as wv

SOURCE = Path(wv.__file__).parent
PACKAGES = [wv, wv.contextual, wv.plots, wv.senses, wv.stability, wv.tagger]


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_dir_and_help_show_every_name_that_type_checkers_see(package):
    stub = Path(package.__file__).with_suffix(".pyi").read_text("utf-8")
    names = set(re.findall(r" as (\w+)", stub))
    assert names <= set(dir(package))
    manual = pydoc.render_doc(package, renderer=pydoc.plaintext)
    assert [name for name in names if name.strip("_").lower() not in manual.lower()] == []


def test_the_subpackages_and_their_trainers_are_listed():
    assert {"contextual", "gensim", "plots", "reference", "senses", "stability", "tagger"} <= set(dir(wv))
    assert all("train" in dir(package) for package in (wv, wv.contextual, wv.senses, wv.stability, wv.tagger))


def test_a_star_import_leaves_the_users_gensim_alone():
    names = {"gensim": "theirs"}
    exec("from wordvane import *", names)
    assert names["gensim"] == "theirs"
    assert names["train"] is wv.train


@pytest.mark.slow
def test_a_type_checker_knows_the_lazy_names(tmp_path):
    (tmp_path / "script.py").write_text(
        "import wordvane as wv\n"
        "wv.train('corpus.txt', wv.SkipGram(dim=10, epochs=None, window='all')).most_similar('king')\n"
        "wv.senses.train, wv.tagger.Settings(window=2), wv.plots.word_map, wv.reference.ppmi\n"
        "wv.SkipGram(dims=10)\n"
        "wv.trian\n"
    )
    command = [sys.executable, "-m", "mypy", "--no-error-summary", tmp_path / "script.py"]
    report = subprocess.run(command, cwd=SOURCE.parents[1], capture_output=True, text=True).stdout
    assert re.findall(r"script\.py:(\d+): error", report) == ["4", "5"]


def messages_in(path):
    """The strings of a source file, apart from its docstrings and the `flags` of its settings."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    flags = {flag for node in nodes if getattr(node, "arg", None) == "flags" for flag in ast.walk(node)}
    strings = [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    left_out = docstrings | flags
    return [node.value for node in strings if node not in left_out]


def test_the_library_names_no_option_of_the_command():
    only_for_the_command = ("cli", "explorer")
    style_sheets = re.compile(r"var\(--|--\w+: #")
    dasks_own_options = re.compile(r"--(memory-limit|scheduler-file)")
    found = [
        f"{path.name}: {message}"
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] not in only_for_the_command
        for message in messages_in(path)
        if re.search(r"(^|[ (])--[a-z]", dasks_own_options.sub("", message)) and not style_sheets.search(message)
    ]
    assert found == []


@pytest.mark.slow
def test_help_works_without_the_extra_that_a_call_needs():
    script = (
        "import pydoc, sys; sys.modules['matplotlib'] = None; import wordvane as wv\n"
        "assert 'word_map' in pydoc.render_doc(wv.plots, renderer=pydoc.plaintext)\n"
        "wv.plots.word_map(None)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert re.search(r"WordvaneError: Drawing figures needs matplotlib.*\[explore\]", result.stderr)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ("plot map model.wv -o map.png", "explore"),
        ("explore model.wv", "explore"),
        ("contextual train text.txt -o new.wvt", "neural"),
        ("train text.txt -o new.wv --cluster scheduler.json", "cluster"),
        ("train text.txt -o new.wv --device cuda", "gpu"),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(arguments, extra, model, tmp_path):
    model.save(tmp_path / "model.wv")
    (tmp_path / "text.txt").write_text("the cat sat")
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['matplotlib', 'fastapi', 'uvicorn', 'torch', 'distributed']))\n"
        "from wordvane.cli.app import main; main()"
    )
    command = [sys.executable, "-c", script, *arguments.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert re.fullmatch(rf"Error: .*not installed.*\[{extra}\].*\n", result.stderr)
