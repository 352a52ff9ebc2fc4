"""NMF's time against its error, beside four peers: python benchmarks/time_against_error.py DATA

RcppML needs `Rscript` on the PATH, with conda-forge's r-rcppml.
"""

import argparse
import json
from pathlib import Path

from harness import Figures, isolated
from nmf_traces import SOLVERS, traced
from tfidf_nmf import SHAPES, peer_tfidf


def seconds_to(error: float, points: list[Figures]) -> float:
    return min(
        (point["seconds"] for point in points if point["error"] <= error), default=float("nan")
    )


def report(solver: str, points: list[Figures], own: list[Figures]) -> None:
    """For each point, how much sooner newstide is at least as good."""
    for point in points:
        ratio = point["seconds"] / seconds_to(point["error"], own)
        print(f"{solver:28}{point['seconds']:8.1f} s {point['error']:.5f}{ratio:7.1f}x", flush=True)


def plot(traces: dict[str, list[Figures]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7.5, 4), layout="constrained")
    axes = figure.subplots()
    for solver, points in traces.items():
        axes.plot(
            *zip(*((p["seconds"], p["error"]) for p in points), strict=True), ".-", label=solver
        )
    axes.set(xscale="log", xlabel="Seconds", ylabel="‖X − WH‖ / ‖X‖")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds news-*.parquet")
    parser.add_argument("--shape", choices=SHAPES, default="reference")
    parser.add_argument("--budget", type=float, default=600, help="seconds for each solver")
    parser.add_argument("--work", type=Path, default=Path(".benchmarks"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    shape, matrix = SHAPES[options.shape], options.work / f"{options.shape}.npz"
    if not matrix.exists():
        isolated(peer_tfidf, options.data, shape, matrix)
    traces = {}
    for solver in SOLVERS:
        traces[solver] = isolated(traced, solver, matrix, shape.topics, options.budget)
        report(solver, traces[solver], traces["newstide"])
    (options.work / f"{options.shape}-traces.json").write_text(json.dumps(traces))
    plot(traces, options.work / "time-against-error.png")


if __name__ == "__main__":
    main()
