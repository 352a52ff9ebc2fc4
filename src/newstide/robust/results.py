"""What the refits say of the study's topics as they stand now, for the site and the exports."""

from pathlib import Path

import polars as pl

from newstide.analysis.weights import merger
from newstide.errors import NewstideError
from newstide.robust.stored import find_refits, forget_unreachable
from newstide.stages import STAGES
from newstide.stores.artifacts import Facts, fingerprint
from newstide.workspace.folder import Workspace
from newstide.workspace.robustness import VERDICTS, Robustness
from newstide.workspace.series import Series

_KIND, _VERSION = "robustness", 2
_TABLES = ("table", "envelope", "spikes")


def read_robustness(workspace: Workspace, series: Series) -> Robustness | None:
    """Return None unless `robust` has been run on the series' own model, and still covers it."""
    model = series.scores.model
    if (refits := find_refits(workspace, model.key)) is None:
        return None
    targets = series.facts["merge_targets"]

    def write(folder: Path) -> Facts:
        from newstide.robust.comparison import RefitComparison  # which loads Numba

        comparison = RefitComparison(series, merger(targets)[0], refits)
        for name in _TABLES:
            getattr(comparison, name)().write_parquet(folder / f"{name}.parquet")
        return {"articles": len(refits.ids), "outgrown": comparison.is_outgrown}

    # Names are left out, so that a rename costs no new comparison.
    drawn = (
        STAGES["timeseries"].version,
        series.scores.key,
        series.facts["timeline"],
        series.periods.rows(),
    )
    curated = targets, series.topics["keep"].to_list(), series.spikes["peak"].to_list()
    key = series.artifacts.make(fingerprint(_KIND, _VERSION, refits.key, drawn, curated), write)
    if (facts := series.artifacts.facts(key))["outgrown"]:
        return None
    table, envelope, spikes = (
        pl.read_parquet(series.artifacts.path(key) / f"{name}.parquet", glob=False)
        for name in _TABLES
    )
    fits = refits.facts["fits"]
    summary = {
        "fits": len(fits),
        "seeds": [fit["seed"] for fit in fits],
        "topics": sorted({fit["topics"] for fit in fits}),
        "date": refits.facts["date"],
        "articles": facts["articles"],
        "lines": not series.periods.is_empty(),
        **{verdict: int((table["verdict"] == verdict).sum()) for verdict in VERDICTS},
        "spikes": len(spikes),
        "spikes_kept": int(spikes["kept"].sum()),
    }
    return Robustness(key, _named(series, table), envelope, spikes, summary)


def recorded_robustness(workspace: Workspace, series: Series) -> Robustness | None:
    """Read the result, and keep it from being pruned. Hold the study's lock to call this."""
    forget_unreachable(workspace)
    if found := read_robustness(workspace, series):
        workspace.finish(_KIND, found.key)
    return found


def robustness_table(workspace: Workspace, series: Series, table: str) -> pl.DataFrame:
    """Return the `robustness` table or the `envelopes` table."""
    if (found := read_robustness(workspace, series)) is None:
        raise NewstideError(
            "No other fits cover this model and these articles. Run `newstide robust`."
        )
    return found.table if table == "robustness" else _named(series, found.envelope)


def _named(series: Series, table: pl.DataFrame) -> pl.DataFrame:
    names = series.topics.select("topic", "name")
    return names.join(table, "topic", maintain_order="right").sort("topic", maintain_order=True)
