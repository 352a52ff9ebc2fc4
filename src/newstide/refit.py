"""Whether a run fits the topics again. Nothing else decides that."""

import logging
from dataclasses import dataclass
from typing import Literal

import polars as pl

from newstide.crawl.plan import CrawlPlan
from newstide.errors import NewstideError
from newstide.stages.select import select
from newstide.workspace.automatic import plan_fit
from newstide.workspace.curation import anyone_has_edited, numbered_rows
from newstide.workspace.defaults import (
    default_topics,
    has_doubled,
    is_period_outgrown,
    resolve_period,
)
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model, settings_fingerprint, standing_model
from newstide.workspace.selection import Selection, training_articles

log = logging.getLogger(__name__)

# Any run fits when no model stands. "if grown" also fits when the training window has doubled.
Refit = Literal["if needed", "if grown", "always"]

WAITING_FOR_CRAWL = "The topics are fitted once the training window has been crawled in full."


@dataclass(frozen=True)
class FitDecision:
    action: Literal["fit", "keep", "wait"]  # a first fit waits for the crawl
    model: str | None = None  # the one that is kept


def decide_fit(workspace: Workspace, refit: Refit) -> FitDecision:
    """Decide whether this run fits. Hold the study's lock to call this."""
    numbered_rows(workspace)  # a topics.csv that cannot be read fails now, not after the fit
    model = standing_model(workspace)
    incomplete = CrawlPlan(workspace).training_window_incomplete
    if incomplete and refit == "always":
        raise NewstideError(f"{WAITING_FOR_CRAWL} Run `newstide run` to go on with the crawl.")
    if incomplete and model is None:
        return FitDecision("wait")
    if model is None or refit == "always":
        return FitDecision("fit")
    dates = workspace.articles.read_columns(["date", "precision"])
    if refit == "if grown" and not incomplete and _is_outgrown(workspace, model, dates):
        return FitDecision("fit")
    # Once a restored model's own settings are back, any change from them causes a refit again.
    workspace.record(fitted_settings=settings_fingerprint(workspace, model))
    _widen_period(workspace, model, dates)
    return FitDecision("keep", model.key)


def _widen_period(workspace: Workspace, model: Model, dates: pl.DataFrame) -> None:
    """Resolve the default period again if the corpus has outgrown it, though the model stays."""
    if not is_period_outgrown(workspace, dates):
        return
    articles = Selection(workspace.artifacts, select(workspace, model.key)).articles
    if is_period_outgrown(workspace, articles):
        resolve_period(workspace, articles)


def _is_outgrown(workspace: Workspace, model: Model, dates: pl.DataFrame) -> bool:
    """Say whether the training window has doubled, and nobody has edited the model's topics."""
    window, state = workspace.settings.model, workspace.state
    if not has_doubled(state, len(training_articles(dates, window))):
        return False
    # Only a selection tells how many of those are duplicates, or have no text.
    selection = Selection(workspace.artifacts, select(workspace, model.key))
    if not has_doubled(state, now := len(training_articles(selection.articles, window))):
        return False
    grown = f"The training window has grown from {state.fitted_articles:,} to {now:,} articles"
    if anyone_has_edited(workspace, model):
        expected = plan_fit(selection, workspace.settings.text, window).expected_texts
        topics = window.topics or default_topics(state, now, expected)
        log.warning(
            f"{grown}, so the model is stale. It stays because you have edited its topics. "
            f"`newstide fit` finds {topics} topics, and carries your names across."
        )
        return False
    log.info(f"{grown}, so the model is fitted again.")
    return True
