"""The runs of tasks that several flows share."""

import logging

from newstide.extend import model_to_extend
from newstide.refit import WAITING_FOR_CRAWL, Refit
from newstide.tasks.pipeline import (
    build_task,
    dask_task,
    decide_task,
    extend_task,
    fit_task,
    publish_task,
    score_task,
    select_task,
    timeseries_task,
    vectorize_task,
)
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)


def score_articles(study: str, refit: Refit = "if needed", vectorize: bool = False) -> str | None:
    """From select to score. Returns the scores, or None while a first fit waits for the crawl.

    `vectorize` runs that stage even for a model that is kept.
    """
    decision = decide_task(study, refit)
    if decision.action == "wait":
        log.info(f"{WAITING_FOR_CRAWL} `newstide run` goes on with it.")
        return None
    selection = select_task(study, decision.model)
    if decision.model and vectorize:
        vectorize_task(study, selection)
    return _score(study, selection, decision.model or _fit_topics(study, selection))


def extend_topics(study: str, more: int) -> str:
    """From select to score, with `more` topics added to the current model. Returns the scores."""
    model = model_to_extend(Workspace(study), more).key
    selection = select_task(study, model)
    return _score(study, selection, extend_task(study, selection, model, more))


def _score(study: str, selection: str, model: str) -> str:
    if Workspace(study).settings.compute.dask:
        dask_task(study, selection, model)
    return score_task(study, selection, model)


def _fit_topics(study: str, selection: str) -> str:
    if Workspace(study).settings.compute.fit == "aws-batch":
        from newstide.tasks.batch import fit_on_batch  # boto3 is slow to import

        fit_on_batch(study, selection)  # the next two tasks then find their results made
    return fit_task(study, vectorize_task(study, selection))


def build_and_publish(study: str, scores: str) -> None:
    build_task(study, timeseries_task(study, scores))
    if Workspace(study).settings.publish.to:
        publish_task(study)
