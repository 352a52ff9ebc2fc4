"""Fit again."""

from prefect import flow

from newstide.flows.run import model_and_build
from newstide.stages.workspace import Workspace


@flow(name="fit")
def fit(study: str) -> str:
    """Fit on the articles as they are now, carry the names across, and rebuild the site."""
    with Workspace(study).lock():
        return model_and_build(study, refit=True)
