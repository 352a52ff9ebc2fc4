"""Text extraction beside trafilatura: F1 over four-word shingles, and pages a second.

    python benchmarks/extraction.py PAGES

PAGES holds NAME.html.gz files and truth.json, laid out as in
scrapinghub/article-extraction-benchmark. Every third page, by name, is held out of development.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from harness import Figures, isolated

Page = tuple[bytes, str, str]  # HTML, address, true text


def read_pages(folder: Path) -> list[Page]:
    truth = json.loads((folder / "truth.json").read_text(encoding="utf-8"))
    return [
        (gzip.decompress((folder / f"{name}.html.gz").read_bytes()), it["url"], it["articleBody"])
        for name, it in sorted(truth.items())
    ]


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    starts = range(max(len(words) - 3, 1)) if words else ()
    return Counter(tuple(words[at : at + 4]) for at in starts)


def f1(texts: Sequence[str], pages: Sequence[Page]) -> float:
    """An empty result counts as zero precision, which is stricter than the benchmark's rule."""
    pairs = [(shingles(text), shingles(page[2])) for text, page in zip(texts, pages, strict=True)]
    precision = fmean((found & true).total() / (found.total() or 1) for found, true in pairs)
    recall = fmean((found & true).total() / (true.total() or 1) for found, true in pairs)
    return 2 * precision * recall / (precision + recall)


def extractor(name: str) -> Callable[[bytes, str], str]:
    if name == "newstide":
        from newstide.extraction.extract import extract

        return lambda html, url: extract(html, url).text
    import trafilatura

    options = {"include_comments": False, "fast": name.endswith("fast")}
    return lambda html, url: trafilatura.extract(html, url, **options) or ""


def measure(name: str, folder: Path) -> Figures:
    """One pass in a new process, so that no cache has seen a page before."""
    pages, run = read_pages(folder), extractor(name)
    run(b"<html><body><p>" + b"A sentence to warm up on. " * 20, "https://example.org/a")
    started = time.perf_counter()
    texts = [run(html, url) for html, url, _ in pages]
    seconds = time.perf_counter() - started
    developed = [at for at in range(len(pages)) if at % 3]
    return {
        "all": f1(texts, pages),
        "development": f1([texts[at] for at in developed], [pages[at] for at in developed]),
        "held out": f1(texts[::3], pages[::3]),
        "pages/s": len(pages) / seconds,
    }


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("pages", type=Path)
    folder = arguments.parse_args().pages
    names = ("newstide", "trafilatura", "trafilatura fast")
    rounds = [{name: isolated(measure, name, folder) for name in names} for _ in range(5)]
    for name in names:
        best = max((runs[name] for runs in rounds), key=lambda figures: figures["pages/s"])
        print(f"{name:17}", "  ".join(f"{key} {value:.3f}" for key, value in best.items()))


if __name__ == "__main__":
    main()
