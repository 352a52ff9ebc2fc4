"""Have AWS Batch make the `vectorize` and `fit` artifacts, so that those stages skip here."""

from collections.abc import Callable

from newstide.cloud.batch import BatchQueue
from newstide.cloud.sizes import memory_gib, sizes_for
from newstide.cloud.version import code_version
from newstide.errors import NewstideError
from newstide.remote.fit_request import FitRequest
from newstide.stages.fit import topic_count
from newstide.stores.artifact_urls import shared
from newstide.stores.identity import identity
from newstide.workspace.folder import Workspace
from newstide.workspace.selection import Selection, training_articles

_TITLE_WORDS = 50  # `words` counts only the body; a headline and an abstract add about this many


def open_batch(workspace: Workspace) -> BatchQueue:
    return BatchQueue(workspace.settings.compute, identity(workspace.data).id)


def needed_gib(selection: Selection, request: FitRequest) -> float:
    training, text = training_articles(selection.articles, request.model), request.text
    bodies = int(training["words"].sum()) if selection.facts["text_kind"] == "full" else 0
    words = bodies + _TITLE_WORDS * len(training)
    terms = min(text.max_terms, words * text.ngrams)
    return memory_gib(len(training), words, text.ngrams, terms, request.topics)


def fit_remotely(
    workspace: Workspace,
    batch: BatchQueue,
    selection: str,
    on_poll: Callable[[], None] = lambda: None,
) -> None:
    """Run the fit as a Batch job, and wait for it.

    A failure here leaves the job running, so that a retry can attach to it or the caller end it.
    """
    artifacts, settings = shared(workspace.artifacts, "fit"), workspace.settings
    selected, text = Selection(artifacts, selection), settings.text
    if not (articles := len(training_articles(selected.articles, settings.model))):
        return  # the vectorize stage reports the empty window, without starting a job
    topics = topic_count(workspace, {"articles": articles, "terms": text.max_terms})
    request = FitRequest(selection=selection, text=text, model=settings.model, topics=topics)
    if request.is_fulfilled(artifacts):
        return

    sizes = sizes_for(settings.compute.memory_gib or needed_gib(selected, request))
    key = request.store(artifacts)
    artifacts.share([key])
    command = ["python", "-m", "newstide.remote.worker", code_version(), artifacts.url, key]
    batch.run(key.removeprefix("request-"), command, sizes, on_poll)
    if not request.is_fulfilled(artifacts):
        raise NewstideError(
            f"The AWS Batch job ended well, but its result is not in {artifacts.url}. Check that "
            "`job_definition` under [compute] runs newstide's worker image."
        )
