"""Have AWS Batch make the `vectorize` and `fit` artifacts, so that those stages skip here."""

from collections.abc import Callable

from newstide.cloud.batch import Batch
from newstide.cloud.sizes import memory_gib, sizes_for
from newstide.cloud.version import code_version
from newstide.errors import NewstideError
from newstide.stages.fit import topic_count
from newstide.stages.fit_request import FitRequest
from newstide.stages.select import Selection
from newstide.stages.vectorize import fit_is_due, training_articles
from newstide.stages.workspace import Workspace
from newstide.stores.artifact_urls import shared
from newstide.stores.identity import identity

_TITLE_WORDS = 50  # `words` counts only the body; a headline and an abstract add about this many


def open_batch(workspace: Workspace) -> Batch:
    return Batch(workspace.settings.compute, identity(workspace.data).id)


def fit_remotely(
    workspace: Workspace,
    batch: Batch,
    selection: str,
    refit: bool = False,
    on_poll: Callable[[], None] = lambda: None,
) -> None:
    """A failure leaves the job running, for another call to attach to or the caller to end."""
    artifacts, settings = shared(workspace.artifacts, "fit"), workspace.settings
    if not fit_is_due(workspace, selection, refit):
        return
    training = training_articles(Selection(artifacts, selection), settings.model)
    if training.is_empty():
        return  # the vectorize stage says so, at no cost
    articles, text = len(training), settings.text
    topics = topic_count(workspace, {"articles": articles, "terms": text.max_terms})
    request = FitRequest(selection=selection, text=text, model=settings.model, topics=topics)
    if request.is_fulfilled(artifacts):
        return

    words = int(training["words"].sum()) + _TITLE_WORDS * articles
    terms = min(text.max_terms, words * text.ngrams)
    needed = memory_gib(articles, words, text.ngrams, terms, topics)
    sizes = sizes_for(settings.compute.memory_gib or needed)
    key = request.store(artifacts)
    artifacts.share([key])
    command = ["python", "-m", "newstide.stages.worker", code_version(), artifacts.url, key]
    batch.run(key.removeprefix("request-"), command, sizes, on_poll)
    if not request.is_fulfilled(artifacts):
        raise NewstideError(
            f"The AWS Batch job ended well, but its result is not in {artifacts.url}. Check that "
            "`job_definition` under [compute] runs newstide's worker image."
        )
