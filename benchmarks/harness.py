"""Time a piece of work in a process of its own, so that peak memory belongs to it alone."""

import json
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

Figures = dict[str, float]
_SHOWN = ("seconds", "peak_gib", "cpu_seconds")


@contextmanager
def clock() -> Iterator[Figures]:
    """Yield a dict that holds wall time, CPU time and the process's peak memory afterwards."""
    figures: Figures = {}
    wall, cpu = time.perf_counter(), time.process_time()
    yield figures
    figures["seconds"] = time.perf_counter() - wall
    figures["cpu_seconds"] = time.process_time() - cpu
    figures["peak_gib"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def isolated(work: Callable[..., Any], *arguments: object, patience: float | None = None) -> Any:
    """Raises TimeoutError after `patience` seconds."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(work, arguments).get(patience)
        except multiprocessing.TimeoutError:
            raise TimeoutError from None


def show(corpus: str, work: str, figures: Figures) -> None:
    others = (f"{name}={value:.5g}" for name, value in figures.items() if name not in _SHOWN)
    line = f"{corpus:10}{work:38}{figures['seconds']:8.2f} s{figures['peak_gib']:6.2f} GiB "
    print(line, *others, flush=True)


def remembered(path: Path, reuse: bool, measure: Callable[[], Figures]) -> Figures:
    """Keep a slow peer's figures, so that later tuning need not wait for it again."""
    if not (reuse and path.exists()):
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def read_texts(data: Path, pattern: str, sample: int | None = None) -> list[str]:
    """Title and body of each article in the Parquet files that match."""
    frame = pl.concat(
        pl.scan_parquet(path).select("^(title|text)$") for path in sorted(data.glob(pattern))
    ).collect()
    if sample:
        frame = frame.sample(sample, seed=0)
    joined = pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)
    return frame.select(joined).to_series().to_list()
