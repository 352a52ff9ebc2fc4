"""The edits that a refit left without a topic, each with the topics that it most likely suits."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from newstide.numeric.ranking import top_positions
from newstide.topics.curation import Entry
from newstide.topics.matching import term_similarity
from newstide.topics.terms import split_terms
from newstide.workspace.model import Model

_OFFERED = 3


def lost_names(model: Model, unmatched: Sequence[Entry]) -> list[dict[str, Any]]:
    if not unmatched:
        return []
    ids = model.topics["topic"].to_list()
    cosines = term_similarity(
        [split_terms(entry.terms) for entry in unmatched], model.topics["terms"].to_list()
    )
    # The fit compared whole term vectors, which says more than the top terms do.
    for column, change in enumerate(model.facts["changes"][: len(ids)]):
        for row, entry in enumerate(unmatched):
            if change["change"] == "split" and change["origin"] == entry.topic:
                cosines[row, column] = max(cosines[row, column], change["similarity"])
    return [
        asdict(entry) | {"likeliest": [ids[at] for at in top_positions(row, _OFFERED)]}
        for entry, row in zip(unmatched, cosines, strict=True)
    ]
