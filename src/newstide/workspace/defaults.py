"""The default number of topics and the default period, and when each is resolved again.

Both are recorded in the study's state, so that a little growth changes neither.
"""

import logging
import math
from typing import Any

import polars as pl

from newstide.analysis.outliers import outlying
from newstide.analysis.periods import DAYS_IN, default_period
from newstide.workspace.folder import State, Workspace

log = logging.getLogger(__name__)

_MOST_PERIODS = 1000


def has_doubled(state: State, articles: int) -> bool:
    """Say whether a training window of this size is more than twice that of the last fit."""
    return 0 < 2 * state.fitted_articles < articles


def default_topics(state: State, articles: int, texts: int) -> int:
    """Return the recorded number of topics, or a new one if the window has doubled or halved.

    `texts` counts the window's passages, or its articles if they are modelled whole.
    """
    exact = min(max(0.8 * math.sqrt(texts), 2), 200)
    recorded = state.default_topics
    if recorded is None or has_doubled(state, articles):
        return round(exact)
    # Twice the articles give 1.41 times the topics. Comparing the numbers of topics thus also sees
    # a doubling that was spread over several fits. The 0.5 allows for rounding.
    window_halved = exact < (recorded - 0.5) / math.sqrt(2)
    window_doubled = exact > (recorded + 0.5) * math.sqrt(2)
    return round(exact) if window_halved or window_doubled else recorded


def state_after_fit(workspace: Workspace, articles: int, texts: int) -> dict[str, Any]:
    """Return what to record once a fit of this many articles has succeeded."""
    state, topics = workspace.state, default_topics(workspace.state, articles, texts)
    changes: dict[str, Any] = {"fitted_articles": articles}
    grown = has_doubled(state, articles)
    if not workspace.settings.model.topics:
        changes["default_topics"] = topics
        grown |= topics > (state.default_topics or topics)
    if grown:
        changes["default_period"] = None  # the timeseries stage resolves it again
    return changes


def is_period_outgrown(workspace: Workspace, articles: pl.DataFrame) -> bool:
    """Say whether the recorded period cuts the central 98% of dates into too many points."""
    period = workspace.state.default_period
    if period is None or workspace.settings.timeline.period:
        return False
    day = pl.col("date").to_physical()
    usual = articles.select("date").filter(~outlying(articles["date"]))
    days = usual.select(day.quantile(0.99) - day.quantile(0.01)).item() or 0
    return days > _MOST_PERIODS * DAYS_IN[period] and default_period(articles) != period


def resolve_period(workspace: Workspace, articles: pl.DataFrame) -> None:
    """Record the default period that suits these articles. Hold the study's lock to call this."""
    period = default_period(articles)
    log.info(
        f"The articles now span too many {workspace.state.default_period}s, so the timeline is by "
        f"{period}. Set `period` under [timeline] to choose for yourself."
    )
    workspace.record(default_period=period)
