import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from command import COMMAND
from planted import ambiguous_lines

import wordvane as wv

HOSTILE = "<img/src=x/onerror=alert(1)>"


@contextmanager
def exploring(*arguments, **options):
    """Run the command on loopback, and yield its address and its process."""
    pytest.importorskip("fastapi")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "explore", *map(str, arguments), "--no-browser"], **pipes, **options) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://"), process.stderr.read()
            yield address, process
        finally:
            process.terminate()
            assert "Traceback" not in process.stderr.read()


@pytest.fixture(scope="session")
def explore():
    return exploring


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """Files of every kind, from a corpus whose words t0w0 and t1w0 are markup and Chinese."""
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("models")
    spellings = {(0, 0): HOSTILE, (1, 0): "银行"}
    lines = ambiguous_lines(spell=lambda topic, n: spellings.get((topic, n), f"t{topic}w{n}"))
    (folder / "text.txt").write_text("\n".join(lines), "utf-8")
    corpus = wv.Corpus.read(lines, tokenizer="whitespace")
    plain = wv.train(corpus, wv.SkipGram(dim=20, epochs=10), threads=1)
    plain.save(folder / "plain.wv")
    wv.train(corpus, wv.FastText(dim=20, epochs=3), threads=1).save(folder / "sub.wv")
    wv.senses.train(corpus, plain, threads=1).save(folder / "found.senses")
    wv.senses.learn_atoms(plain, atoms=4, per_word=2).save(folder / "found.atoms")
    settings = wv.contextual.Settings(dim=32, layers=2, window=16, batch=32, epochs=1)
    wv.contextual.train(corpus, settings, threads=1).save(folder / "tiny.wvt")
    tagged = [([f"t2w{n}", "solo", f"t3w{n}"], ["O", "B-PER", "O"]) for n in range(30)] * 4
    wv.tagger.train(tagged, tagged, plain, wv.tagger.Settings(epochs=3), threads=1).save(folder / "people.tagger")
    return folder


@pytest.fixture(scope="session")
def address(model_folder):
    names = "plain.wv sub.wv found.senses found.atoms --contextual tiny.wvt --tagger people.tagger --corpus text.txt"
    with exploring(*names.split(), "--port", 0, cwd=model_folder) as (address, _):
        yield address


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=flags, chromium_sandbox=not is_root)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """Every test also checks that no script failed, no word became markup, and nothing was asked of another host."""
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    assert page.locator("main img").count() == 0
    page.close()
    assert faults == []
