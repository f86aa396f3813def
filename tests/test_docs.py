"""Runs each page's `python` and `bash` blocks in order. `sh` blocks set up or fetch, and are not run."""

import os
import re
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
import settings_page

import wordvane as wv
from wordvane.sources.wordnet import demo_texts

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    (folder / "corpus.txt").write_text("\n".join(islice(demo_texts(), 0, None, 6)))
    wv.train(folder / "corpus.txt", wv.SkipGram(epochs=3)).save(folder / "corpus.wv")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(page, prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if page.name == "README.md":  # it makes the model that the others use
        Path("corpus.wv").unlink()
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            result = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_are_named_exist(page):
    named = re.findall(r"`((?:\w+/)+\w+\.pyi?)`", page.read_text("utf-8"))
    folders = (ROOT, ROOT / "src" / "wordvane", ROOT / "src" / "wordvane" / "training")
    assert [name for name in named if not any((folder / name).exists() for folder in folders)] == []


def test_the_page_of_settings_is_up_to_date():
    assert settings_page.PAGE.read_text("utf-8") == settings_page.page(), "Run: make docs"
