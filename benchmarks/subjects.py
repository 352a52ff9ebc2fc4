"""How well a subject is learnt from checks, and how often an audit's intervals hold the truth.

python benchmarks/subjects.py DATA WORK {sections,headlines} [--slips 0.05] [--every N]

A subject is told only its label's name, and the labels answer its checks, 20 at a time, through
the code that `check` runs. WORK keeps the fitted study for the next run.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl

from newstide import Study
from newstide.reports.current import current_series
from newstide.settings.schema import SubjectSettings
from newstide.subjects import audit
from newstide.subjects.checker import Checker
from newstide.workspace.folder import Workspace

BATCH, STOPS, AUDITS, AUDIT_SIZE = 20, (40, 100, 200), 10, 100


def corpus(data: Path, name: str) -> pl.DataFrame:
    """The articles, with a list of `labels`."""
    if name == "sections":
        rows = pl.concat(map(pl.read_parquet, sorted(data.glob("news-general-*.parquet"))))
        return rows.select(
            "id", "date", "title", "text", "source", labels=pl.concat_list("section")
        )
    rows = pl.read_parquet(data / "nyt-terrorism-headlines.parquet")
    labels = pl.col("tags").list.eval(pl.element().str.to_lowercase()).list.unique()
    return rows.unique("title", keep="first", maintain_order=True).select(
        "id", "date", "title", labels=labels
    )


def fitted(articles: pl.DataFrame, folder: Path) -> Workspace:
    if not (folder / "site").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "study.toml").write_text("[fetch]\nenabled = false\n")
        articles.drop("labels").write_parquet(folder / "articles.parquet")
        Study(folder).run(folder / "articles.parquet")
    return Workspace(folder)


def monthly(dates: pl.Series, values: np.ndarray) -> np.ndarray:
    table = pl.DataFrame({"month": dates.dt.truncate("1mo"), "value": values}).drop_nulls()
    months = table.group_by("month").agg(pl.mean("value"), pl.len()).sort("month")
    return months.filter(pl.col("len") >= 30)["value"].to_numpy()


def coverage(weights: np.ndarray, topics, truth: np.ndarray, asked: np.ndarray, rng) -> np.ndarray:
    """How often audits' intervals hold the precision, the recall and the share."""
    counted, held = weights >= 0.5, []
    deviations = audit.answer_deviations(weights, topics, is_probability=True)
    truths = (truth & counted).sum() / np.array([max(counted.sum(), 1), truth.sum()])
    for _ in range(AUDITS):
        rows, inverse = audit.draw(counted, deviations, ~asked, AUDIT_SIZE, rng)
        answers = np.where(asked, truth, np.nan)
        answers[rows] = truth[rows]
        found = audit.accuracy(counted, answers, rows, inverse)
        pairs = zip(vars(found).values(), [*truths, truth.mean()], strict=True)
        held.append([estimate.low <= true <= estimate.high for estimate, true in pairs])
    return np.mean(held, 0)


def learn(workspace: Workspace, articles: pl.DataFrame, label: str, options, rng) -> list[dict]:
    (workspace.folder / "checks.csv").unlink(missing_ok=True)
    subjects = {"trial": SubjectSettings(about=label)}
    workspace.settings = workspace.settings.model_copy(update={"subjects": subjects})
    checker, rows = Checker(workspace, "trial"), []
    truth = articles["labels"].list.contains(label).fill_null(False).to_numpy()
    belonging, asked = set(articles["id"].filter(truth)), set()
    for given in range(BATCH, options.checks + 1, BATCH):
        ids = checker.to_check(BATCH)["id"]
        checker.answer({i: (i in belonging) != (rng.random() < options.slips) for i in ids})
        asked.update(ids)
        start = time.perf_counter()
        weights = checker.weights
        seconds = time.perf_counter() - start
        if given in STOPS:
            lines = [monthly(articles["date"], values) for values in (weights, truth)]
            row = {"label": label, "checks": given, "level": weights.sum() / truth.sum()}
            row |= {"fidelity": np.nan_to_num(np.corrcoef(lines)[0, 1]), "seconds": seconds}
            if given == 100 and not options.slips:
                known = articles["id"].is_in(list(asked)).to_numpy()
                held = coverage(weights, options.topics, truth, known, rng)
                row |= dict(zip(("precision", "recall", "share"), held, strict=True))
            rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpus", choices=["sections", "headlines"])
    parser.add_argument("--slips", type=float, default=0, help="the share of wrong answers")
    parser.add_argument("--checks", type=int, default=max(STOPS))
    parser.add_argument("--every", type=int, default=1, help="try only every Nth label")
    options = parser.parse_args()
    labelled = corpus(options.data, options.corpus)
    workspace = fitted(labelled, options.work / options.corpus)
    series = current_series(workspace)
    options.topics = series.weights
    articles = series.articles.select("id").join(labelled, "id", maintain_order="left")
    counts = labelled["labels"].explode().drop_nulls().value_counts()
    labels = counts.filter(pl.col("count").is_between(200, len(labelled) / 2))["labels"].sort()
    rng = np.random.default_rng(0)
    rows = [
        row
        for label in labels.gather_every(options.every)
        for row in learn(workspace, articles, label, options, rng)
    ]
    results = pl.DataFrame(rows)
    results.write_csv(options.work / f"{options.corpus}-{options.slips}.csv")
    summary = results.group_by("checks", maintain_order=True).agg(
        pl.col("^(precision|recall|share)$").mean().name.suffix("_covered"),
        labels=pl.len(),
        fidelity=pl.mean("fidelity"),
        median_level=pl.median("level"),
        median_level_error=(pl.col("level") - 1).abs().median(),
        seconds_to_learn=pl.median("seconds"),
    )
    print(summary.write_csv(float_precision=3))


if __name__ == "__main__":
    main()
