"""Choose a number of topics from trial fits, and say why."""

import polars as pl

_STABLE, _DIVERSE = 0.7, 0.5
_COHERENCE_SLACK, _COHERENCE_SHARE = 0.02, 0.1
_FIT_SLACK = 0.1  # of the distance from the worst fit to the best


def choose_topics(table: pl.DataFrame, fit: str) -> tuple[int, str]:
    """Return the best number of topics, and a paragraph that gives the reasons.

    `table` has topics, coherence, diversity, stability and the error column that `fit` names.
    Held-out error goes on falling long after topics stop being readable, so it is considered last.
    """
    left, steps = table.sort("topics"), []

    def narrow(test: pl.Expr, fault: str) -> None:
        nonlocal left
        passed = left.filter(test)
        if passed.is_empty():
            steps.append(f"Treat it with care: every remaining count has {fault}.")
        elif len(passed) < len(left):
            steps.append(f"Set aside for {fault}: {_listed(left.filter(~test))}.")
            left = passed

    fit_name, coherence = fit.replace("_", " "), pl.col("coherence")
    narrow(pl.col("stability") >= _STABLE, f"stability under {_STABLE}")
    narrow(pl.col("diversity") >= _DIVERSE, f"diversity under {_DIVERSE}")
    slack = (_COHERENCE_SHARE * coherence.max()).clip(_COHERENCE_SLACK)
    narrow(coherence >= coherence.max() - slack, "clearly lower coherence")
    span = table.select(pl.max(fit) - pl.min(fit)).item()
    narrow(pl.col(fit) <= pl.min(fit) + _FIT_SLACK * span, f"a clearly higher {fit_name}")
    best = left.row(0, named=True)
    if len(left) > 1:
        steps.append(f"Nothing clear is gained by more: {_listed(left[1:])}.")
    if len(table) > 1 and best["topics"] == table["topics"].max():
        steps.append("It is the largest count tried, so try larger ones too.")
    figure = f"{best[fit]:,.0f}" if best[fit] > 10 else f"{best[fit]:.4f}"
    opening = (
        f"Recommended: {best['topics']} topics, with {fit_name} {figure}, coherence "
        f"{best['coherence']:.3f}, diversity {best['diversity']:.2f} and stability "
        f"{best['stability']:.2f}."
    )
    return best["topics"], " ".join([opening, *steps])


def _listed(table: pl.DataFrame) -> str:
    return ", ".join(map(str, table["topics"]))
