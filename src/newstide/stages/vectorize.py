"""The vectorize stage: the training window's vocabulary and term counts."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.progress import tracked
from newstide.settings.schema import ModelSettings, TextSettings
from newstide.stages import stage_key
from newstide.stores.artifacts import Artifacts, Facts
from newstide.text.cleaning import modelled_text
from newstide.workspace.folder import Workspace
from newstide.workspace.language import languages_of
from newstide.workspace.selection import Selection, training_articles
from newstide.workspace.shards import read_shard
from newstide.workspace.vocabulary import learn, write_vocabulary


def vectorize(workspace: Workspace, selection: str) -> str:
    settings = workspace.settings
    key = make_vectors(workspace.artifacts, selection, settings.text, settings.model)
    return workspace.finish("vectorize", key)


def vectors_key(
    artifacts: Artifacts, selection: str, text: TextSettings, model: ModelSettings
) -> str:
    content = artifacts.facts(selection)["content"]
    return stage_key("vectorize", content, text, model.train_from, model.train_to)


def make_vectors(
    artifacts: Artifacts, selection_key: str, text: TextSettings, model: ModelSettings
) -> str:
    """Learn the vocabulary and count its terms. It needs only artifacts, so any worker can."""
    selection = Selection(artifacts, selection_key)

    def write(folder: Path) -> Facts:
        from scipy import sparse

        training = training_articles(selection.articles, model)
        if training.is_empty():
            dates = selection.articles["date"]
            raise NewstideError(
                f"The training window is empty: the articles run from {dates.min()!s} to "
                f"{dates.max()!s}. Change `train_from` or `train_to` under [model]."
            )
        languages = languages_of(selection, text.language)
        vocabulary, counts = learn(_texts(selection, training), len(training), text, languages)
        if not training["row"].is_sorted():  # the order of arrival must leave no trace
            counts = counts[training["row"].arg_sort().arg_sort().to_numpy()]
        write_vocabulary(folder, vocabulary, selection.repeated_lines)
        sparse.save_npz(folder / "counts.npz", counts, compressed=False)
        training.select("id", "source", "title", "snippet").write_parquet(folder / "rows.parquet")
        selection.articles.select("id").write_parquet(folder / "known-ids.parquet")
        shape = {"articles": counts.shape[0], "terms": counts.shape[1], "non_zeros": counts.nnz}
        selected = {name: selection.facts[name] for name in ("text_kind", "content")}
        return shape | selected | {"text": text, "language": languages.main}

    return artifacts.make(vectors_key(artifacts, selection_key, text, model), write)


def _texts(selection: Selection, training: pl.DataFrame) -> Iterator[pl.Series]:
    for key in tracked("vectorize", selection.shards):
        texts = read_shard(selection.artifacts, key)
        texts = texts.join(training.select("id"), "id", "semi", maintain_order="left")
        yield modelled_text(texts, selection.repeated_lines)
