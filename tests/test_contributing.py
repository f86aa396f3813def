"""The method and the command that CONTRIBUTING.md adds work, in a copy of the package that has nothing else changed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command import run
from planted import purity, topic_lines

import wordvane as wv

GUIDE = (Path(__file__).parent.parent / "CONTRIBUTING.md").read_text("utf-8")


pytestmark = pytest.mark.slow


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with the files that the guide shows."""
    package = Path(shutil.copytree(Path(wv.__file__).parent, tmp_path / "wordvane"))
    (package / "training" / "indexing").mkdir()
    (package / "training" / "indexing" / "__init__.py").touch()
    for name, code in re.findall(r"```py\n# ([\w/]+\.py)\n(.*?)```", GUIDE, re.DOTALL):
        (package / name).write_text(code)
    return package


@pytest.fixture
def in_copy(package):
    return {"cwd": package.parent, "env": os.environ | {"PYTHONPATH": str(package.parent)}}


def test_a_new_command_is_one_file_and_one_line(package, in_copy, model, tmp_path):
    app = package / "cli" / "app.py"
    app.write_text(app.read_text().replace("COMMANDS = {\n", 'COMMANDS = {\n"commonest": "Show the commonest words.",'))
    model.save(tmp_path / "model.wv")
    printed, _ = run("commonest", "model.wv", "-k", 1, "-o", "words.csv", **in_copy)
    assert printed.split() == ["Word", "Count", model.words[0], f"{model.counts[0]:,}"]
    assert model.words[0] in (tmp_path / "words.csv").read_text("utf-8")


def test_a_new_method_is_one_folder_and_one_line(package, in_copy, tmp_path):
    with (package / "__init__.pyi").open("a") as stub:
        stub.write(re.search(r"^from \.training.*\n", GUIDE, re.MULTILINE)[0])
    (tmp_path / "text.txt").write_text("\n".join(topic_lines(40)))

    run("train", "text.txt", "-o", "new.wv", "--method", "indexing", "--density", 0.2, **in_copy)
    assert "indexing" in run("info", "new.wv", **in_copy)[0]
    assert "only to indexing" in run("train", "text.txt", "-o", "no.wv", "--density", 0.2, fails=True, **in_copy)[1]
    script = "import wordvane as wv; print(wv.train('text.txt', wv.RandomIndexing(dim=7)).dim)"
    assert subprocess.check_output([sys.executable, "-c", script], **in_copy).split() == [b"7"]

    model = wv.load(tmp_path / "new.wv")  # here, where the method is unknown
    assert model.training.settings["density"] == 0.2
    assert purity(model) == 1
