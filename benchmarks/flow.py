"""The reference corpus from files to site, a refresh, and the quick commands, as a user runs them.

python benchmarks/flow.py DATA [--work DIR]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import polars as pl

SETTINGS = "[text]\nngrams = 3\nmax_terms = 100000\n[model]\ntopics = 200\n"
QUICK = ["--help", "status", "topics", "classify bank", "recommend --random"]


def timed(study: Path, *arguments: object) -> tuple[float, float]:
    """Seconds, and the peak GiB of the largest process."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "newstide", *map(str, arguments)]
    _, status, usage = os.wait4(
        subprocess.Popen(command, cwd=study, stdout=subprocess.DEVNULL).pid, 0
    )
    if status:
        sys.exit(f"newstide {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def report(work: str, figures: tuple[float, float]) -> None:
    print(f"{work:34}{figures[0]:7.2f} s {figures[1]:5.2f} GiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="an empty folder in which to keep the study")
    options = parser.parse_args()
    files = sorted(options.data.resolve().glob("news-*.parquet"))
    with tempfile.TemporaryDirectory() as scratch:
        study = options.work or Path(scratch)
        (study / "study.toml").write_text(SETTINGS)
        report("run, from files to site", timed(study, "run", *files))
        report("refresh with nothing new", timed(study, "refresh"))
        last = pl.scan_parquet(files).select(pl.max("date")).collect().item()
        late = pl.read_parquet(options.data / "bbc.parquet").sample(500, seed=0)
        late.with_columns(date=last + timedelta(1)).write_parquet(Path(scratch, "late.parquet"))
        report("import 500 articles", timed(study, "import", Path(scratch, "late.parquet")))
        report("refresh with them", timed(study, "refresh"))
        for command in QUICK:
            report(command, sorted(timed(study, *command.split()) for _ in range(3))[1])


if __name__ == "__main__":
    main()
