"""The explorer on 400,000 × 300 vectors, in headless Chromium. docs/benchmarks.md has the method."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import measure
import numpy as np
from common import exploring, show, show_header, spread, synthetic_model
from playwright.sync_api import Page, sync_playwright

WORDS, DIM = 400_000, 300
READY = "#result[aria-busy=false]"
# From a change of the address to the frame that shows the neighbours.
SEARCH = """async (words) => {
  const times = [], frame = () => new Promise(requestAnimationFrame);
  for (const word of words) {
    const began = performance.now();
    location.hash = `#/search?word=${word}`;
    while (document.querySelector("#result h2")?.textContent !== word) await frame();
    times.push(performance.now() - began);
  }
  return times;
}"""
MOVE = """async (zooms) => {
  const map = document.querySelector("canvas").scatter, times = [];
  let last = await new Promise(requestAnimationFrame);
  for (let i = 0; i < 180; i++) {
    zooms ? map.zoomBy(i < 90 ? 1.02 : 1 / 1.02) : map.panBy(3 * Math.cos(i / 10), 3 * Math.sin(i / 10));
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}"""


def show_times(name: str, times: list[float]) -> None:
    show(name, statistics.median(times), float(np.percentile(times, 95)), float(max(times)))


def timed_visit(page: Page, address: str) -> float:
    began = time.perf_counter()
    page.goto(address)
    page.wait_for_selector(f"{READY} canvas", timeout=600_000)
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        path = Path(folder, "model.wv")
        model = synthetic_model(WORDS, DIM)
        model.save(path)
        words = model.words
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags, chromium_sandbox=os.geteuid() != 0
        )
        print(f"{measure.processor()[0]}, {len(os.sched_getaffinity(0))} cores; Chromium {browser.version}")
        page, firsts = browser.new_page(viewport={"width": 1280, "height": 900}), []
        for _ in range(5):
            began = time.perf_counter()
            with exploring(path) as address:
                timed_visit(page, f"{address}#/search?word={words[1_000]}")
                firsts.append(time.perf_counter() - began)
        print(f"From the command to a page of neighbours: {spread(firsts, 2)} s")
        with exploring(path) as address:
            timed_visit(page, f"{address}#/search?word={words[0]}")
            show_header("Milliseconds", "Median", "95th percentile", "Longest")
            show_times("Neighbours", page.evaluate(SEARCH, words[1::4_000]))
            page.goto("about:blank")
            pca = timed_visit(page, f"{address}#/map?size=5000")
            show_times("A frame, panning 5,000 points", page.evaluate(MOVE, False))
            show_times("A frame, zooming them", page.evaluate(MOVE, True))
            other, began = browser.new_page(), time.perf_counter()
            other.goto(f"{address}#/map?size=5000&method=tsne")
            other.wait_for_selector("#status:has-text('running for 2 s')")
            show_times("Neighbours while t-SNE runs", page.evaluate(SEARCH, words[2::8_000]))
            if other.locator(READY).count():
                sys.exit("t-SNE ended before the searches did, so the last row does not hold.")
            other.wait_for_selector(f"{READY} canvas", timeout=600_000)
            print(
                f"\nThe first map of 5,000 words takes {pca:.1f} s by PCA, "
                f"and {time.perf_counter() - began:.0f} s by t-SNE."
            )


if __name__ == "__main__":
    main()
