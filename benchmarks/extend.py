"""What `fit --extend` adds and keeps: python benchmarks/extend.py DATA [--more 5 10 20]

The reference corpus is fitted through 2019 with 200 topics, and extended with 2020. Each earlier
topic's monthly share is correlated before and after, over the months of 30 articles or more.
"""

import argparse
import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from corpora import REFERENCE_SETTINGS, reference
from label_scores import correlations
from studies import run_stages

from newstide import Study
from newstide.extend import extend
from newstide.stages.fit import restore
from newstide.stages.score import score
from newstide.stages.select import select
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores

LATE = pl.col("date") >= date(2020, 1, 1)


def monthly_shares(workspace: Workspace) -> tuple[pl.DataFrame, Scores]:
    model = workspace.state.model
    scores = Scores(workspace.artifacts, score(workspace, select(workspace, model), model))
    weights = pl.DataFrame(scores.weights.toarray())
    months = weights.group_by(date=scores.selection.articles["date"].dt.truncate("1mo"))
    shares = months.agg(pl.all().mean(), articles=pl.len()).filter(pl.col("articles") >= 30)
    return shares.drop("articles").drop_nulls("date").sort("date"), scores


def report(workspace: Workspace, more: int) -> None:
    before, _ = monthly_shares(workspace)
    model = workspace.state.model
    extend(workspace, select(workspace, model), model, more)
    after, scores = monthly_shares(workspace)
    for span, rows in {"through 2019": ~LATE, "with 2020": pl.lit(True)}.items():
        lines = (shares.filter(rows).drop("date").to_numpy() for shares in (before, after))
        kept = correlations(*lines).diagonal()
        print(
            f"+{more}, {span}: median {np.median(kept):.4f}, mean {kept.mean():.4f}, "
            f"lowest {kept.min():.4f}, {(kept >= 0.98).sum()} of {len(kept)} at 0.98"
        )
    early, late = (after.filter(rows).drop("date").mean().row(0) for rows in (~LATE, LATE))
    for at in range(before.width - 1, after.width - 1):
        print(f"  {early[at]:6.2%} then {late[at]:6.2%}  {scores.model.topics['name'][at]}")
    restore(workspace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--more", type=int, nargs="+", default=[5, 10, 20])
    options = parser.parse_args()
    articles = reference(options.data).drop_nulls("date")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        articles.filter(~LATE).write_parquet(folder / "early.parquet")
        articles.filter(LATE).write_parquet(folder / "late.parquet")
        workspace = run_stages(folder / "study", REFERENCE_SETTINGS, [folder / "early.parquet"])
        Study(workspace.folder).import_files(folder / "late.parquet")
        for more in options.more:
            report(workspace, more)


if __name__ == "__main__":
    main()
