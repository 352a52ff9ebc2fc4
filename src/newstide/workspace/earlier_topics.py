"""The topics of earlier fits, which a refit can bring back with their ids and names."""

import polars as pl

from newstide.numeric.arrays import Floats
from newstide.topics.curation import Entry
from newstide.topics.matching import EarlierTopic, similarity, term_similarity
from newstide.topics.terms import split_terms
from newstide.workspace.curation import numbered_rows, read_history
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model


def earlier_topics(
    workspace: Workspace,
    current_ids: set[int],
    basis: Floats,
    words: pl.Series,
    top_terms: list[list[str]],
) -> list[EarlierTopic]:
    """Compare a new fit's topics with those that are gone, and with the rest as they once were.

    The previous model still has its term vectors. Of older ones, only the top terms remain.
    """
    rows = numbered_rows(workspace)
    names = {row.topic: row.own_name for row in reversed(rows)}
    wanted = {row.topic for row in rows if row.edited} | {row.merge_into for row in rows}

    def may_return(entry: Entry) -> bool:
        # A coarser fit can give an id to a broader topic, and a finer one should give it back to
        # the original. But once the person has renamed the broader topic, the id stays with that.
        is_gone = entry.topic not in current_ids
        return is_gone or entry.own_name == names.get(entry.topic)

    forms = sorted(
        {
            (entry.topic, entry.terms)
            for entry in (*rows, *read_history(workspace).entries)
            if entry.topic is not None and may_return(entry)
        }
    )
    cosines = term_similarity([split_terms(terms) for _, terms in forms], top_terms)
    found = [(topic, row) for (topic, _), row in zip(forms, cosines, strict=True)]

    key = workspace.state.previous_model
    if key and workspace.artifacts.exists(key):
        previous = Model(workspace.artifacts, key)
        cosines = similarity(previous.basis, previous.terms["words"], basis, words)
        pairs = zip(previous.topics["topic"], cosines, strict=True)
        found += [(topic, row) for topic, row in pairs if topic not in current_ids]
    return [EarlierTopic(topic, row, topic in wanted) for topic, row in found]
