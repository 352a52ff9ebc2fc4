"""A fit that is asked of another machine, stored as an artifact beside its inputs."""

import logging

from pydantic import BaseModel

from newstide.settings.schema import ModelSettings, TextSettings
from newstide.stages.fit import factors_key, make_factors
from newstide.stages.vectorize import make_vectors, vectors_key
from newstide.stores.artifacts import Artifacts, fingerprint
from newstide.workspace.automatic import plan_fit, resolved_kind
from newstide.workspace.selection import Selection

log = logging.getLogger(__name__)


class FitRequest(BaseModel):
    selection: str
    text: TextSettings
    model: ModelSettings
    topics: int  # fewer are fitted if the vocabulary turns out smaller

    def store(self, artifacts: Artifacts) -> str:
        facts = self.model_dump(mode="json")
        return artifacts.make(fingerprint("request", facts), lambda _: facts, [self.selection])

    def is_fulfilled(self, artifacts: Artifacts) -> bool:
        selection = Selection(artifacts, self.selection)
        plan = plan_fit(selection, self.text, self.model)
        vectors = vectors_key(selection, self.text, self.model, plan)
        return artifacts.exists(vectors) and artifacts.exists(
            factors_key(*self.factor_inputs(artifacts, vectors))
        )

    def factor_inputs(self, artifacts: Artifacts, vectors: str) -> tuple[str, str, int, int]:
        facts = artifacts.facts(vectors)
        topics = min(self.topics, facts["texts"], facts["terms"])
        return vectors, resolved_kind(self.model, facts), topics, self.model.seed


def fulfil(artifacts: Artifacts, key: str) -> None:
    request = FitRequest.model_validate(artifacts.facts(key))
    vectors = make_vectors(artifacts, request.selection, request.text, request.model)
    log.info("Counted {terms:,} terms in {articles:,} articles.".format(**artifacts.facts(vectors)))
    factors = make_factors(artifacts, *request.factor_inputs(artifacts, vectors))
    log.info("Found {topics} topics in {iterations} iterations.".format(**artifacts.facts(factors)))
