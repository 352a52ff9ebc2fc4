"""Searches, subjects, contrasts, figures, exports and removals, from the shell and from Python.

A command's time includes its start. Python's calls share one process, as in a notebook, and each
is made after the command of its name, so it finds any index that the command stored.
"""

import logging
import shlex
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import polars as pl
from commands import Session, sampled
from harness import Figures, isolated, show

from newstide import Study, site_update

NARROW, BROAD = '"sea level" OR levee* OR anthrax', "president"
SUBJECTS = """
[subjects.attacks]
query = "attack* OR bomb*"
[subjects.guns]
about = "gun control"
"""
_TABLES = ("timeline", "terms", "spikes", "best", "subjects", "matches", "accuracy")


def features(session: Session) -> None:
    def time(command: str, label: str = "") -> None:
        session.time(*shlex.split(command), label=label or command)

    def python(work: Callable[..., list[tuple[str, Figures]]], *arguments: object) -> None:
        for label, figures in isolated(work, session.study, *arguments):
            show(session.name, f"Python: {label}", figures)

    dates = pl.scan_parquet(session.corpus / "articles-*").select("date").collect().to_series()
    middle = str(dates.drop_nulls().sort()[dates.count() // 2])
    time(f"search {shlex.quote(NARROW)}", "search, the first, which indexes")
    time(f"search {shlex.quote(NARROW)}", "search, narrow")
    time(f"search {BROAD}", "search, broad")
    time(f"search {BROAD} --from {middle} -o hits.parquet", "search, broad, half, to a file")
    time(f"search {BROAD} --timeline", "search --timeline")

    with (session.study / "study.toml").open("a") as settings:
        settings.write(SUBJECTS)
    python(_teach)
    session.time("check", "guns", "--no-browser", label="check, until it listens", until="http")
    for table in _TABLES:
        time(f"export {table}")
    time("export timeline -o timeline.xlsx", "export timeline, as a workbook")
    time(f"export articles --from {middle}", "export articles, half")
    time(f"contrast --before {middle}", "contrast, every line")
    time("plot 0 guns -o figure.pdf", "plot")
    python(_ask, middle)

    time(f"remove --from {middle} --to {middle}", "remove, a day")
    time("remove --undo")


def refits(session: Session) -> None:
    topics = len(pl.read_csv(session.study / "topics.csv"))
    session.time("robust", "--seeds", 1, "--topics", topics, label="robust, one fit")
    session.time("export", "robustness")
    session.time("fit", "--extend", 5)
    session.time("export", "changes")


def _teach(folder: Path) -> list[tuple[str, Figures]]:
    """Answer for the learnt subject, and audit it, by whether a headline has the word "gun"."""
    logging.disable()
    study = Study(folder)
    belonging = set(study.search("title:gun*")["id"])

    def ask(audit: bool = False) -> None:
        ids = study.to_check("guns", 20, audit)["id"]
        study.check("guns", {id_: id_ in belonging for id_ in ids})

    return [
        ("20 checks, the first", sampled(ask)),
        ("20 checks", sampled(ask)),
        ("20 audits", sampled(lambda: ask(audit=True))),
    ]


def _ask(folder: Path, middle: str) -> list[tuple[str, Figures]]:
    logging.disable()
    study = Study(folder)
    study.plot(0)  # loads the libraries
    calls = {
        "search, narrow": lambda: study.search(NARROW),
        "search, broad": lambda: study.search(BROAD),
        "search, timeline": lambda: study.search(BROAD, timeline=True),
        "export spikes": lambda: study.export("spikes"),
        "export subjects": lambda: study.export("subjects"),
        "contrast, every line": lambda: study.contrast(before=middle),
        "plot": lambda: study.plot(0, "guns", output=folder / "figure.svg"),
    }
    return [(label, sampled(call)) for label, call in calls.items()] + _build(study)


def _build(study: Study) -> list[tuple[str, Figures]]:
    """No command makes only the methods record or the Latest view, so they are timed in a build."""
    found = []

    def measured(label: str, work: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            results = []
            found.append((label, sampled(lambda: results.append(work(*arguments)))))
            return results[0]

        return call

    with ExitStack() as patches:
        for name, label in {"methods_record": "methods", "latest_assets": "Latest"}.items():
            part = measured(f"{label}, within that", getattr(site_update, name))
            patches.enter_context(patch.object(site_update, name, part))
        whole = sampled(study.build)
    return [("build, with new subjects", whole), *found]
