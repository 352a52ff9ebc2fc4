"""Time `newstide import` on each kind of download: python benchmarks/importing.py DATA

The articles are those of DATA/news-general-1.parquet, laid out by tests/support/downloads.py in
files of the size that each database gives. `--limits` instead tries files that are past a limit,
under a cap on memory and time.
"""

import argparse
import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl
import xlsxwriter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import downloads

_CAP_BYTES, _CAP_SECONDS = 2 * 2**30, 60
_PER_FILE = {"nexis": 500, "factiva": 100, "proquest": 500}


def real_stories(data: Path, count: int) -> list[downloads.Story]:
    rows = pl.read_parquet(data / "news-general-1.parquet").drop_nulls(["title", "text"])
    rows = rows.unique("text", maintain_order=True).head(count)
    rows = rows.select(pl.col("title", "text").str.replace_all(r"[\p{Cc}--\n]", " "))
    return [
        replace(story, title=title, paragraphs=tuple(filter(None, text.split("\n"))))
        for story, (title, text) in zip(downloads.stories(count), rows.rows(), strict=False)
    ]


def files_of(layout: str, stories: list[downloads.Story]) -> Iterator[tuple[str, bytes]]:
    if layout == "one.json":
        for story in stories:
            record = {"title": story.title, "date": str(story.day), "maintext": story.text}
            yield f"{story.number}.json", json.dumps(record).encode()
    elif layout == "one.txt":
        yield from ((f"{story.day}_{story.number}.txt", story.text.encode()) for story in stories)
    else:
        size = next(size for name, size in _PER_FILE.items() if layout.startswith(name))
        for at in range(0, len(stories), size):
            yield f"{at}-{layout}", downloads.LAYOUTS[layout](stories[at : at + size])


def run_import(path: Path, study: Path, cap: Callable[[], None] | None = None) -> str:
    command = [sys.executable, "-m", "newstide", "import", str(path), "--study", str(study)]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    said = (done.stderr.strip().splitlines() or [f"exit {done.returncode}"])[-1]
    return f"{seconds:6.2f} s {cpu:6.2f} s of CPU  {said.replace(str(path.parent), '')[:170]}"


def past_limits(folder: Path) -> Iterator[Path]:
    def packed(name: str, member: str, piece: bytes, mib: int, head: bytes = b"") -> Path:
        with (
            zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open(member, "w", force_zip64=True) as file,
        ):
            file.write(head)
            for _ in range(mib):
                file.write(piece * (2**20 // len(piece)))
        return folder / name

    def plain(name: str, content: bytes) -> Path:
        (folder / name).write_bytes(content)
        return folder / name

    yield packed("large.zip", "a.csv", b"a", 1100)
    yield packed("large-member.zip", "a.csv", b"a", 300)
    yield packed("many-tags.docx", "word/document.xml", b"<a/>", 100, b"<a>")
    yield packed("most-tags.docx", "word/document.xml", b"<a/>", 22, b"<a>")
    yield plain("large.csv.gz", gzip.compress(b"a" * 2**20, 1) * 1100)
    nested = b"text"
    for depth in range(20):
        nested = downloads.zipped({"a.zip" if depth else "a.txt": nested})
    yield plain("nested.zip", nested)
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    yield plain("entities.xml", f'<!DOCTYPE a [<!ENTITY e0 "a">{entities}]><a>&e9;</a>'.encode())
    yield plain("deep.xml", b"<a>" * 10**6)
    yield plain("deep.json", b'{"a":' * 10**6)
    yield plain("deep.rtf", downloads.rtf("{" * 10**6 + "a" + "}" * 10**6))
    yield plain("unclosed.html", b"<html>" + b"<!-- <script <p a='" * 10**6)
    with xlsxwriter.Workbook(folder / "far-cell.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "a")
    yield folder / "far-cell.xlsx"
    yield plain("large-page.pdf", downloads.pdf(["a"] * 500_000))


def capped() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_CAP_BYTES, _CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (_CAP_SECONDS, _CAP_SECONDS))


def main() -> None:
    layouts = [*downloads.LAYOUTS, "one.json", "one.txt"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--articles", type=int, default=10_000)
    parser.add_argument("--layouts", nargs="+", choices=layouts, default=layouts)
    parser.add_argument("--limits", action="store_true")
    parser.add_argument("--work", type=Path, help="keep the files here, for the next run")
    given = parser.parse_args()
    if not (given.limits or given.data):
        parser.error("name the folder of the data")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if given.limits:
            for path in past_limits(scratch):
                print(f"{path.name:20}{run_import(path, scratch / path.stem, capped)}", flush=True)
            return
        stories = real_stories(given.data, given.articles)
        print(f"{len(stories):,} articles, {sum(len(s.text) for s in stories):,} characters")
        for layout in given.layouts:
            folder = (given.work or scratch) / f"{len(stories)}-{layout.replace('.', '-')}"
            if not folder.exists():
                folder.mkdir(parents=True)
                for file, content in files_of(layout, stories):
                    (folder / file).write_bytes(content)
            print(f"{layout:20}{run_import(folder, scratch / layout)}", flush=True)


if __name__ == "__main__":
    main()
