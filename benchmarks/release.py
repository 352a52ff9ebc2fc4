"""The current commit beside an earlier commit: time, peak memory and disk, in turns, in one run.

python benchmarks/release.py DATA [--against COMMIT] [--part NAME]...

Both sides use this environment's libraries, except in the part `clone`, which installs its own.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import polars as pl
from commands import environment, timed
from corpora import CORPORA, write_corpus
from harness import Figures, isolated

ROOT = Path(__file__).parents[1]
PARTS = ["clone", "small", "usual", "headlines", "long", "large"]

_SEED_CLASSIFIER = """
import sys, time, newstide, polars as pl
texts = pl.read_parquet(sys.argv[1]).select(pl.concat_str("title", "text", separator="\\n"))
texts = texts.to_series().drop_nulls().to_list()
seeds = {"elections": ["ballot"], "immigration": ["border", "asylum"], "markets": ["stocks"],
         "health": ["insurance", "health care"], "terrorism": ["attack", "bombing"]}
newstide.SeedClassifier(seeds).fit_predict(texts[::200])  # loads the kernels
start = time.perf_counter()
newstide.SeedClassifier(seeds).fit_predict(texts)
print(time.perf_counter() - start)
"""


@dataclass
class Side:
    """One version of newstide, with a study and a Prefect home of its own."""

    commit: str
    folder: Path

    def __post_init__(self) -> None:
        self.source, self.study = self.folder / "source", self.folder / "study"
        self._clone(self.source)
        compileall.compile_dir(self.source, quiet=2)
        self.variables = environment(self.folder) | {"PYTHONPATH": str(self.source / "src")}

    def _clone(self, to: Path) -> None:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, to], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", self.commit], cwd=to, check=True)

    def newstide(self, *arguments: object) -> Figures:
        with patch.dict(os.environ, self.variables):
            return timed(self.study, sys.executable, "-m", "newstide", *arguments)

    def first_run(self, corpus: Path) -> Figures:
        shutil.rmtree(self.study, ignore_errors=True)
        self.study.mkdir()
        settings = "[fetch]\nenabled = false\n" + CORPORA[corpus.name].settings
        (self.study / "study.toml").write_text(settings)
        figures = self.newstide("run", *sorted(corpus.glob("articles-*")))
        files = {file.stat().st_ino: file for file in (self.study / "data").rglob("*")}
        return figures | {"data_mb": sum(file.stat().st_size for file in files.values()) / 1e6}

    def first_run_ever(self, corpus: Path) -> Figures:
        shutil.rmtree(self.variables["PREFECT_HOME"])
        return self.first_run(corpus)

    def refresh(self, corpus: Path) -> Figures:
        self.newstide("import", corpus / "late.parquet")
        return self.newstide("refresh")

    def seed_classifier(self, corpus: Path) -> Figures:
        command = [sys.executable, "-c", _SEED_CLASSIFIER, corpus / "articles-*"]
        return {"seconds": float(subprocess.check_output(command, env=os.environ | self.variables))}

    def fresh_clone(self) -> Figures:
        with TemporaryDirectory(dir=self.folder) as scratch:
            self._clone(clone := Path(scratch, "clone"))
            cold = {"PIP_NO_CACHE_DIR": "1", "UV_CACHE_DIR": f"{scratch}/uv", "PYTHONPATH": ""}
            with patch.dict(os.environ, environment(Path(scratch)) | cold):
                return timed(clone, sys.executable, "dev.py", "demo")


def compare(sides: list[Side], label: str, work: Callable[[Side], Figures], times: int = 1) -> None:
    """Print each figure's median for the old side and the new, and their ratio."""
    runs = [[work(side) for side in sides] for _ in range(times)]
    for name in runs[0][0]:
        old, new = (median(run[name] for run in side) for side in zip(*runs, strict=True))
        print(f"{label:36}{name:10}{old:9.2f}{new:9.2f}{new / (old or 1):7.2f}", flush=True)


def compare_on(sides: list[Side], corpus: Path) -> None:
    name = corpus.name
    times = {"small": 5, "usual": 3}.get(name, 1)
    if name == "small":
        compare(sides, "small: run, new PREFECT_HOME", lambda side: side.first_run_ever(corpus), 3)
    compare(sides, f"{name}: run", lambda side: side.first_run(corpus), times)
    compare(sides, f"{name}: refresh", lambda side: side.refresh(corpus))
    text = pl.read_parquet(corpus / "late.parquet")["title"].drop_nulls().str.join(" ")[0][:500]
    for label, arguments, times in [
        ("status", ["status"], 5),
        ("classify", ["classify", text], 5),
        ("recommend --text", ["recommend", "--text", text], 5),
        ("export weights", ["export", "weights"], 1),
    ]:
        compare(sides, f"{name}: {label}", lambda side, a=arguments: side.newstide(*a), times)
    if name == "usual":
        compare(sides, f"{name}: SeedClassifier", lambda side: side.seed_classifier(corpus))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the Parquet files")
    parser.add_argument("--against", default="4f05b35", help="by default, release 0.1.0")
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--work", type=Path, default=Path(".benchmarks"), help="keeps the corpora")
    options = parser.parse_args()
    parts, work = options.part or PARTS, options.work.resolve()
    for name in {"small", *parts} - {"clone"}:
        if not (work / name / "late.parquet").exists():
            isolated(write_corpus, name, options.data, work / name)
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    with TemporaryDirectory(dir=work) as scratch:
        sides = [Side(options.against, Path(scratch, "old")), Side(head, Path(scratch, "new"))]
        for side in sides:  # compiles the kernels, and makes Prefect's database
            side.first_run(work / "small")
        for part in parts:
            if part == "clone":
                compare(sides, "a fresh clone: demo", Side.fresh_clone)
            else:
                compare_on(sides, work / part)


if __name__ == "__main__":
    main()
