"""Time a piece of work in a process of its own, so that peak memory belongs to it alone."""

import json
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import polars as pl

Figures = dict[str, float]


@contextmanager
def clock() -> Iterator[Figures]:
    """Yield a dict that holds wall time, CPU time and the process's peak memory afterwards."""
    figures: Figures = {}
    wall, cpu = time.perf_counter(), time.process_time()
    yield figures
    figures["seconds"] = time.perf_counter() - wall
    figures["cpu_seconds"] = time.process_time() - cpu
    figures["peak_gib"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def isolated(work: Callable[..., Figures], *arguments: object) -> Figures:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def remembered(path: Path, reuse: bool, measure: Callable[[], Figures]) -> Figures:
    """Keep a slow peer's figures, so that later tuning need not wait for it again."""
    if not (reuse and path.exists()):
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def read_texts(data: Path, pattern: str, sample: int | None = None) -> list[str]:
    """Title and body of each article in the Parquet files that match."""
    frame = pl.concat(
        pl.read_parquet(path, columns=["title", "text"]) for path in sorted(data.glob(pattern))
    )
    if sample:
        frame = frame.sample(sample, seed=0)
    joined = pl.concat_str("title", "text", separator="\n", ignore_nulls=True)
    return frame.select(joined).to_series().to_list()
