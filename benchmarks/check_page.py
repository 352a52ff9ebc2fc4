"""Time the `check` page in Chromium, from a key to the next article painted.

    python benchmarks/check_page.py STUDY [--about "gun control"] [--answers 100] [--pause 300]

It works on a copy of a finished study, and needs `chromium` on PATH. It answers yes where the
passage has the subject's first word, and waits `pause` milliseconds between answers.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from explorer import WATCH, launch, report
from harness import clock
from playwright.sync_api import Page, sync_playwright

# Each time counts from the key's own time stamp, so it includes any wait for a busy page.
TIME_NEXT_KEY = """() => {
  const article = () => document.querySelector("article");
  const before = article();
  addEventListener("keydown", ({ timeStamp }) => {
    window.shown = painted(() => article() && article() !== before).then((end) => end - timeStamp);
  }, { once: true });
}"""
DURATIONS = """(name) =>
  performance.getEntriesByName(location.href + name).map(({ duration }) => duration)"""


@contextmanager
def serving(study: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "newstide", "check", "timed", "--no-browser"]
    with subprocess.Popen(command, cwd=study, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            for line in process.stderr or []:
                if address := re.search(r"http://\S+", line):
                    yield address[0]
                    return
                said += line
            raise SystemExit(said)
        finally:
            process.terminate()


def time_answers(page: Page, word: str, answers: int, pause: int) -> None:
    shown = []
    for _ in range(answers):
        belongs = word.lower() in page.locator("article").inner_text().lower()
        page.evaluate(TIME_NEXT_KEY)
        page.keyboard.press("y" if belongs else "n")
        shown.append(page.evaluate("shown"))
        page.wait_for_timeout(pause)
    report("next article painted", shown, "ms")
    page.get_by_text("Saved to checks.csv").wait_for()
    report("answer saved", page.evaluate(DURATIONS, "answer"), "ms")
    # The last half, since nothing is learnt from the first few answers.
    updates = page.evaluate(DURATIONS, "update")
    report("new line received", updates[len(updates) // 2 :], "ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--about", default="gun control")
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--pause", type=int, default=300)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        study = shutil.copytree(given.study, Path(scratch, "study"))
        with (study / "study.toml").open("a") as settings:
            settings.write(f"\n[subjects.timed]\nabout = {json.dumps(given.about)}\n")
        page = launch(playwright).new_page(viewport={"width": 1440, "height": 900})
        page.add_init_script(f"{WATCH} performance.setResourceTimingBufferSize(100_000);")
        for start in ("first", "second"):
            with clock() as figures, serving(study):
                pass
            print(f"{start} start, until it listens: {figures['seconds']:.1f} s")
        with serving(study) as address:
            page.goto(address)
            time_answers(page, given.about.split()[0], given.answers, given.pause)
        saved = pl.read_csv(study / "checks.csv", infer_schema=False).filter(subject="timed")
        print(f"{len(saved)} of {given.answers} answers are in checks.csv")


if __name__ == "__main__":
    main()
