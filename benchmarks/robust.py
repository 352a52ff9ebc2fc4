"""Time `robust` on the reference corpus, and count its verdicts.

    python benchmarks/robust.py DATA [--study DIR]

The time is that of the whole command: six fits, scoring, the comparison and the site.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import polars as pl
from harness import Figures, clock, isolated, show
from studies import run_stages

from newstide import Study

SETTINGS = "[fetch]\nenabled = false\n[text]\nngrams = 3\n[model]\ntopics = 200\n"


def prepare(folder: Path, data: Path) -> None:
    if not folder.exists():
        run_stages(folder, SETTINGS, sorted(data.glob("news-*.parquet")))
    Study(folder).build()


def measure(folder: Path) -> Figures:
    with clock() as figures:
        table = Study(folder).robust()
    verdicts = dict(table["verdict"].value_counts(sort=True).rows())
    totals = table.select(
        found_always=(pl.col("found_in") == pl.col("fits")).sum(),
        median_correlation=pl.median("line_correlation"),
        spikes=pl.sum("spikes"),
        spikes_kept=pl.sum("spikes_kept"),
    )
    return figures | verdicts | totals.row(0, named=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--study", type=Path, help="Copy this fitted study, and fit none first.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        if arguments.study:
            shutil.copytree(arguments.study, folder)
        isolated(prepare, folder, arguments.data)
        name = arguments.study.name if arguments.study else "reference"
        show(name, "robust, six fits", isolated(measure, folder))


if __name__ == "__main__":
    main()
