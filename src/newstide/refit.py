"""Whether a run fits the topics again. Nothing else decides that."""

import logging
from dataclasses import dataclass
from typing import Literal

from newstide.crawl.plan import CrawlPlan
from newstide.errors import NewstideError
from newstide.stages.select import select
from newstide.workspace.curation import anyone_has_edited, numbered_rows
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model, standing_model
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
    numbered_rows(workspace)  # a topics.csv that cannot be read fails now, not after the fit
    model = standing_model(workspace)
    if CrawlPlan(workspace).training_window_incomplete:
        if refit == "always":
            raise NewstideError(f"{WAITING_FOR_CRAWL} Run `newstide run` to go on with the crawl.")
        return FitDecision("keep", model.key) if model else FitDecision("wait")
    if (
        model is None
        or refit == "always"
        or (refit == "if grown" and _is_outgrown(workspace, model))
    ):
        return FitDecision("fit")
    return FitDecision("keep", model.key)


def _is_outgrown(workspace: Workspace, model: Model) -> bool:
    """A model whose topics a person has edited is replaced only when they ask."""
    window, then = workspace.settings.model, workspace.state.fitted_articles
    if len(training_articles(workspace.articles.read(), window)) <= 2 * then:
        return False
    # Only a selection tells how many of those are duplicates, or have no text.
    selection = Selection(workspace.artifacts, select(workspace, model.key))
    if (now := len(training_articles(selection.articles, window))) <= 2 * then:
        return False
    grown = f"The training window has grown from {then:,} to {now:,} articles"
    if anyone_has_edited(workspace, model):
        log.warning(f"{grown}, so the model is stale. `newstide fit` refits and keeps your names.")
        return False
    log.info(f"{grown}, so the model is fitted again.")
    return True
