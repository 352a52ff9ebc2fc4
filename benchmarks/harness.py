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
_RESULTS: list[dict[str, Any]] = []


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
    _RESULTS.append({"corpus": corpus or "any", "work": work} | {n: figures[n] for n in _SHOWN[:2]})


def print_tables() -> None:
    """Repeat all that `show` has printed, as a Markdown table of seconds and one of memory."""
    results = pl.DataFrame(_RESULTS).with_columns(
        turn=pl.int_range(pl.len()).over("corpus", "work")  # a peer's name can come twice
    )
    for name, heading in {"seconds": "Seconds", "peak_gib": "Peak GiB"}.items():
        table = results.pivot("corpus", index=["work", "turn"], values=name).drop("turn")
        print(f"\n| {' | '.join([heading, *table.columns[1:]])} |\n{'|---' * table.width}|")
        for work, *values in table.iter_rows():
            cells = (
                "" if value is None else f"{value:.{2 if value < 10 else 0}f}" for value in values
            )
            print(f"| {' | '.join([work.strip(), *cells])} |")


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
