"""The label stage: train or load a classifier, and give every row its category or its reason."""

import io
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from newstide.embeddings.encoder import Embedder
from newstide.files.headers import plain_name
from newstide.labelling import review
from newstide.labelling.classifier import Classifier
from newstide.labelling.classifier_files import SavedClassifier, write_classifier
from newstide.labelling.cluster_votes import margins
from newstide.labelling.documents import Documents, of_list, of_study
from newstide.labelling.job import LabelJob
from newstide.labelling.options import CLASSIFIER_FILE, LABELS_FILE
from newstide.labelling.training import train
from newstide.numeric.arrays import Floats
from newstide.stores.articles import digest
from newstide.stores.files import write_atomically
from newstide.text.detection import detect
from newstide.text.languages import load_lexicon

log = logging.getLogger(__name__)

MAX_TRAINING_TEXTS = 30_000
TABLE_FILE = "table.parquet"
_INTERNAL_COLUMNS = ("id", "content", "date", "precision")  # kept for lines, and not shown


def label(job: LabelJob) -> Path:
    """Label every row, and return the table's file. The caller must hold the workspace's lock."""
    documents = of_list(job.listed, job.workspace) if job.listed else of_study(job.workspace)
    labels = review.labels_by_content(job, documents)
    texts = documents.distinct.join(labels, "content", "left", maintain_order="left")
    if texts.is_empty():
        log.warning("No row has a text, so nothing is labelled. The `reason` column says why.")
        predicted = texts.hstack(_as_columns(job.classes, np.empty((0, len(job.classes))), []))
    else:
        parameters = job.saved.parameters if job.saved else _parameters(job)
        with _embedder(parameters, job.folder) as embedder:
            saved = job.saved or _train(job, documents, texts, parameters, embedder)
            predicted = predict_rows(saved.classifier, documents, texts, embedder)
        if not (job.saved and job.listed):
            write_classifier(job.folder / CLASSIFIER_FILE, saved)
        _report(job, documents, predicted, saved)
        if job.options.review:
            review.add_to_review(job, documents, predicted)
    rows = _every_row(documents, predicted, job.classes)
    _write(job.folder / LABELS_FILE, rows.select(*_INTERNAL_COLUMNS, "category"))
    _write(job.folder / TABLE_FILE, _append_columns(documents.own, rows.drop(_INTERNAL_COLUMNS)))
    return job.folder / TABLE_FILE


def predict_rows(
    classifier: Classifier, documents: Documents, rows: pl.DataFrame, embedder: Embedder | None
) -> pl.DataFrame:
    """Add the classifier's `answer`, `confidence`, `margin`, scores and `words` to the rows."""
    predictions = (classifier.predict(texts, embedder) for texts in documents.batches(rows))
    columns = (_as_columns(classifier.classes, p.probabilities, p.words()) for p in predictions)
    return rows.hstack(pl.concat(columns))


def _as_columns(classes: list[str], probabilities: Floats, words: list[list[str]]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "answer": pl.Series(classes).gather(probabilities.argmax(1)),
            "confidence": probabilities.max(1),
            "margin": margins(probabilities),
            **{f"score_{name}": probabilities[:, n] for n, name in enumerate(classes)},
            "words": pl.Series(words, dtype=pl.List(pl.String)),
        }
    )


def _parameters(job: LabelJob) -> dict[str, Any]:
    settings = job.settings.label
    folder = job.study / Path(settings.embed_model).expanduser()
    return {
        "categories": job.categories,
        "other": settings.other,
        "language": job.settings.text.language,
        "embed": settings.embed if job.options.embed is None else job.options.embed,
        "embed_model": str(folder) if folder.is_dir() else settings.embed_model,
    }


@contextmanager
def _embedder(parameters: dict[str, Any], folder: Path) -> Iterator[Embedder | None]:
    """Provide an embedder whose vectors are saved for later runs, even after an interruption."""
    if not parameters["embed"]:
        yield None
        return
    embedder = Embedder(parameters["embed_model"])
    path = folder / f"embeddings-{digest(embedder.model)}.parquet"
    if path.exists():
        kept = pl.read_parquet(path, glob=False)
        embedder.known.update(zip(kept["text"], kept["vector"].to_numpy(), strict=True))
    before = len(embedder.known)
    try:
        yield embedder
    finally:
        if len(known := embedder.known) > before:
            _write(path, pl.DataFrame({"text": list(known), "vector": np.array([*known.values()])}))


def _train(
    job: LabelJob,
    documents: Documents,
    rows: pl.DataFrame,
    parameters: dict[str, Any],
    embedder: Embedder | None,
) -> SavedClassifier:
    unlabelled = pl.col("label").is_null()
    rows = rows.filter(unlabelled | ~pl.col("random"))
    rows = rows.sort(unlabelled, "content").head(MAX_TRAINING_TEXTS)
    positions = {name: position for position, name in enumerate(job.classes)}
    given = rows["label"].replace_strict(positions, default=-1, return_dtype=pl.Int64).to_numpy()
    texts = documents.texts(rows)
    log.info(f"Training on {len(texts):,} texts, {rows['label'].count():,} with your labels.")
    text, detected = job.settings.text, detect(texts, parameters["language"])
    parameters = parameters | {"language": detected.main}
    lexicon = load_lexicon(
        more_stop_words=text.stop_words, keep_words=text.keep_words, detected=detected
    )
    classifier, _ = train(texts, given, job.categories, lexicon, embedder, parameters["other"])
    return SavedClassifier(classifier, parameters, sorted(set(map(digest, texts))))


def _report(
    job: LabelJob, documents: Documents, predicted: pl.DataFrame, saved: SavedClassifier
) -> None:
    rows = _every_row(documents, predicted, job.classes)
    related, width = saved.classifier.related_words(), max(map(len, job.classes))
    counts = Counter(rows["category"])
    lines = [
        f"  {name:{width}} {counts[name]:>7,}  {', '.join(related.get(name, []))}"
        for name in job.classes
    ]
    log.info(
        f"Labelled {rows['category'].count():,} of {len(rows):,} rows. "
        "Each category's rows, and the related words that it learnt:\n"
        + "\n".join(map(str.rstrip, lines))
    )
    if not job.saved:
        for name, seeds in saved.classifier.missing_seeds().items():
            log.warning(
                f"These seeds of {name} never occur, or are stop words: {', '.join(seeds)}."
            )
        log.info(f"The classifier is saved as {job.folder / CLASSIFIER_FILE}.")
    checked = predicted.filter("random").drop_nulls("label")
    unseen = ~pl.Series(map(digest, documents.texts(checked)), dtype=pl.String).is_in(
        saved.trained_on
    )
    is_unseen = pl.col("content").is_in(checked["content"].filter(unseen).implode())
    review.report_accuracy(predicted.with_columns(unseen=is_unseen), job.classes)


def _every_row(documents: Documents, predicted: pl.DataFrame, classes: list[str]) -> pl.DataFrame:
    """Give every row its category: the user's label if it has one, or else the prediction."""
    is_given = pl.col("label").is_not_null()
    answers = predicted.select(
        "content",
        pl.coalesce("label", "answer").alias("category"),
        pl.when(is_given).then(1.0).otherwise("confidence").round(4).alias("confidence"),
        *(predicted[f"score_{name}"].round(4) for name in classes),
        "words",
        decided_by=pl.when(is_given).then(pl.lit("you")).otherwise(pl.lit("classifier")),
    )
    rows = documents.rows.select(*_INTERNAL_COLUMNS, "reason")
    rows = rows.join(answers, "content", "left", maintain_order="left")
    return rows.select(pl.exclude("reason"), "reason")


def _append_columns(own: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Append columns to the user's, prefixing `newstide_` to any whose name is taken."""
    taken = set(map(plain_name, own.columns))

    def free(name: str) -> str:
        return free(f"newstide_{name}") if plain_name(name) in taken else name

    return own.hstack(added.rename(free))


def _write(path: Path, table: pl.DataFrame) -> None:
    table.write_parquet(packed := io.BytesIO())
    write_atomically(path, packed.getvalue())
