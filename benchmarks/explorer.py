"""Time the site of a finished study, and `newstide build` after each kind of edit.

    python benchmarks/explorer.py STUDY

It works on a copy of the study, and needs `chromium` on PATH.
"""

import argparse
import gzip
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from harness import clock
from playwright.sync_api import Browser, Playwright, Request, sync_playwright

from newstide.explorer.assets import read_data
from newstide.workspace.sheet import as_bytes, read_entries

ROUNDS, TOGGLES, TERMS = 5, 40, 15

# A task queued from an animation frame runs once that frame has been painted.
WATCH = """
window.painted = (isDrawn) => new Promise((resolve) => {
  const done = () => resolve(performance.now());
  const look = () => (isDrawn() ? setTimeout(done) : requestAnimationFrame(look));
  requestAnimationFrame(look);
});
window.lines = () => document.querySelectorAll(".plot .line").length;
window.firstChart = painted(lines);
"""
TOGGLE = """async (place) => {
  const box = document.querySelectorAll(".pick input")[place];
  const [wanted, start] = [lines() + (box.checked ? -1 : 1), performance.now()];
  box.click();
  return (await painted(() => lines() === wanted)) - start;
}"""


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(
        executable_path=shutil.which("chromium"),
        args=["--disable-gpu", "--disable-background-networking", "--disable-component-update"],
    )


def build_seconds(study: Path) -> float:
    with clock() as figures:
        command = [sys.executable, "-m", "newstide", "build", "--study", str(study)]
        subprocess.run(command, check=True, capture_output=True)
    return figures["seconds"]


def time_edits(study: Path) -> None:
    sheet = study / "topics.csv"
    build_seconds(study)
    report("build, nothing changed", [build_seconds(study) for _ in range(3)], "s")
    entries = read_entries(sheet)
    edits = {
        "a new name": {"name": "Renamed"},
        "a drop": {"keep": False},
        "a merge": {"merge_into": entries[-1].topic},
    }
    places = iter(range(len(entries)))
    for label, edit in edits.items():
        seconds = []
        for _, at in zip(range(3), places, strict=False):
            entries[at] = replace(entries[at], **edit)
            sheet.write_bytes(as_bytes(entries))
            seconds.append(build_seconds(study))
        report(f"build after {label}", seconds, "s")


def time_page(browser: Browser, site: Path) -> None:
    charts, asked = [], []
    for _ in range(ROUNDS):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.add_init_script(WATCH)
        page.goto((site / "index.html").as_uri())
        charts.append(page.evaluate("firstChart"))
        page.close()
    report("first chart painted", charts, "ms")

    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(WATCH)
    page.on("request", lambda request: asked.append(urlsplit(request.url)))
    page.goto((site / "index.html").as_uri(), wait_until="networkidle")
    files = [Path(url2pathname(url.path)) for url in asked if url.scheme == "file"]
    sizes = {file.name: len(gzip.compress(file.read_bytes(), 6)) / 1000 for file in files}
    # The topics' own files are for the articles under the chart, and are asked for after it.
    before = sum(size for name, size in sizes.items() if not name.startswith("topic-"))
    print(f"gzipped: {before:.0f} KB for the chart and picker, {sum(sizes.values()):.0f} KB in all")

    topics, toggles = page.locator(".pick:visible").count(), []
    for place in range(0, topics, max(1, 2 * topics // TOGGLES)):
        page.locator(".pick").nth(place).hover()
        for _ in ("on", "off"):
            page.wait_for_timeout(250)
            toggles.append(page.evaluate(TOGGLE, place))
    report("a topic toggled and painted", toggles, "ms")


def weigh_terms(browser: Browser, site: Path) -> None:
    """The data that the Words view loads for one term, uncompressed, with nothing cached."""
    shards = sorted((site / "assets").glob("words-spellings-*"))
    spellings = [each for file in shards for each in read_data(file.read_bytes())["spelling"]]
    rng, sizes = random.Random(0), []
    # A phrase in a form that is not listed is the most work, as each word is looked up too.
    phrases = [each.replace(" ", " of ", 1) for each in spellings if each.count(" ") == 2]
    for term in [*rng.sample(spellings, TERMS), *rng.sample(phrases, min(TERMS, len(phrases)))]:
        page = browser.new_page()
        with_words: list[Path] = []
        page.on("request", partial(note_words, with_words))
        page.goto(f"{(site / 'index.html').as_uri()}#words?q={quote(term)}")
        page.wait_for_selector("main[aria-busy=false]")
        sizes.append(sum(file.stat().st_size for file in with_words) / 1000)
        page.close()
    report("loaded for a term", sizes, "KB")


def note_words(files: list[Path], request: Request) -> None:
    if "/assets/words" in request.url:
        files.append(Path(url2pathname(urlsplit(request.url).path)))


def report(label: str, values: list[float], unit: str) -> None:
    digits = 2 if unit == "s" else 0
    median, worst = statistics.median(values), max(values)
    print(f"{label}: {median:.{digits}f} {unit} (worst of {len(values)}: {worst:.{digits}f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    original = parser.parse_args().study
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        study = shutil.copytree(original, Path(scratch, "study"))
        build_seconds(study)
        browser = launch(playwright)
        time_page(browser, study / "site")
        weigh_terms(browser, study / "site")
        browser.close()
        time_edits(study)


if __name__ == "__main__":
    main()
