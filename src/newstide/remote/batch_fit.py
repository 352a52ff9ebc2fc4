"""Have AWS Batch make the `vectorize` and `fit` artifacts, so that those stages skip here."""

from collections.abc import Callable
from dataclasses import asdict

from newstide.cloud.batch import BatchQueue
from newstide.cloud.sizes import memory_gib, sizes_for
from newstide.cloud.version import code_version
from newstide.errors import NewstideError
from newstide.remote.fit_request import FitRequest
from newstide.stages.fit import topic_count
from newstide.stores.artifact_urls import shared
from newstide.stores.identity import identity
from newstide.workspace.automatic import next_model_settings, plan_fit
from newstide.workspace.folder import Workspace
from newstide.workspace.selection import Selection, training_articles

_TITLE_WORDS = 50  # `words` counts only the body; a headline and an abstract add about this many
_EMBEDDING_BYTES = 4 * 384 * 4  # a fit holds up to four copies of a text's vector


def open_batch(workspace: Workspace) -> BatchQueue:
    return BatchQueue(workspace.settings.compute, identity(workspace.data).id)


def needed_gib(selection: Selection, request: FitRequest) -> float:
    training, text = training_articles(selection.articles, request.model), request.text
    bodies = int(training["words"].sum()) if selection.facts["text_kind"] == "full" else 0
    words = bodies + _TITLE_WORDS * len(training)
    terms = min(text.max_terms, words * text.ngrams)
    plan = plan_fit(selection, text, request.model)
    embeddings = 1 + _EMBEDDING_BYTES * plan.expected_texts / 2**30 if plan.embeds else 0
    return embeddings + memory_gib(plan.expected_texts, words, text.ngrams, terms, request.topics)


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
    plan = plan_fit(selected, text, model := next_model_settings(workspace))
    if not plan.articles:
        return  # the vectorize stage reports the empty window, without starting a job
    shape = asdict(plan) | {"texts": plan.expected_texts, "terms": text.max_terms}
    topics = topic_count(workspace, shape)
    request = FitRequest(selection=selection, text=text, model=model, topics=topics)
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
