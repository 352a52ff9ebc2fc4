"""A person's labels: match them to rows, ask for more, and report accuracy on the random ones."""

import logging
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from newstide.errors import NewstideError
from newstide.files.headers import plain_name
from newstide.files.spreadsheet import to_csv
from newstide.files.urls import canonical_url
from newstide.labelling import user_labels
from newstide.labelling.documents import Documents
from newstide.labelling.job import LabelJob
from newstide.labelling.sampling import accuracy, choose
from newstide.stores.articles import digest
from newstide.stores.files import write_atomically

log = logging.getLogger(__name__)

_OPENING_CHARACTERS = 300


def labels_by_content(job: LabelJob, documents: Documents) -> pl.DataFrame:
    """Return `content`, `label` and `random` for each text that is labelled or under review."""
    sources = [_matched(job.filed_labels, documents.rows)]
    if (listed := job.listed) and (path := job.options.urls):
        column = job.options.columns.get("label")
        if column and job.options.labels and column not in listed.table.rows.columns:
            column = None
        own = documents.rows.select(
            "content",
            label=user_labels.labels_in_list(listed.table, path, job.classes, column),
            random=False,
            where=f"{path.name}, " + pl.Series(listed.table.places),
        )
        sources.append(own.drop_nulls())
    grouped = (
        pl.concat(sources)
        .group_by("content", maintain_order=True)
        .agg(
            pl.col("label").drop_nulls().unique(),
            pl.col("random").any(),
            pl.col("where").filter(
                pl.col("label").is_not_null() & pl.col("label").is_first_distinct()
            ),
        )
    )
    if len(conflicts := grouped.filter(pl.col("label").list.len() > 1)):
        one, other, *_ = conflicts["where"][0]
        raise NewstideError(f"{one} and {other} give one text two labels. Mend one.")
    return grouped.select("content", pl.col("label").list.first(), "random")


def _matched(labels: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Match labels to texts. A URL wins over a conflicting id, as spreadsheets rewrite ids."""
    contents: dict[tuple[str | None, str | None], set[str]] = defaultdict(set)
    if len(labels):
        for id_, url, content in rows.drop_nulls("content").select("id", "url", "content").rows():
            address = url and canonical_url(url)
            for key in {(id_, address), (None, address), (id_, None)} - {(None, None)}:
                contents[key].add(content)
    found = [
        sorted(contents[id_, address] or contents[None, address])
        for id_, address in (
            (id_, url and canonical_url(url)) for id_, url in labels["id", "url"].rows()
        )
    ]
    labels = labels.with_columns(content=pl.Series(found, dtype=pl.List(pl.String)))
    if len(lost := labels.filter(pl.col("content").list.len() == 0).drop_nulls("label")):
        log.warning(
            f"{len(lost):,} labels match no row that has a text, such as {lost['where'][0]}."
        )
    return (
        labels.explode("content")
        .drop_nulls("content")
        .select("content", "label", "random", "where")
    )


def report_accuracy(predicted: pl.DataFrame, classes: Sequence[str]) -> None:
    """Log the accuracy on the checked random rows that were kept out of training.

    `predicted` has each text's `answer`, its `label`, and whether it is `random` and `unseen`.
    """
    drawn = predicted.filter("random")
    checked = drawn.drop_nulls("label")
    held_out = checked.filter("unseen")
    if len(held_out) < len(checked):
        log.warning(
            f"{len(checked) - len(held_out):,} checked random rows were among this classifier's "
            "training texts, so they do not count. Train again with --categories to count them."
        )
    if held_out.is_empty():
        log.info("Accuracy is unknown until you check the random rows that --review N writes.")
        return
    found = accuracy(held_out["label"].to_list(), held_out["answer"].to_list(), classes)
    cells = [["checked \\ answered", *classes]]
    cells += [[name, *map(str, row)] for name, row in zip(classes, found.confusion, strict=True)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    log.info(
        f"Accuracy: {found.right / found.checked:.1%} (95% interval {found.low:.1%} to "
        f"{found.high:.1%}): {found.right} of {found.checked} checked random rows, which were "
        "kept out of training.\n"
        + "\n".join("  " + "  ".join(map(str.rjust, row, widths)) for row in cells)
    )
    if len(checked) < len(drawn):
        log.warning(
            f"{len(drawn) - len(checked):,} random rows are unchecked. Label the right answers and "
            "the hard cases too, or the figure is biased."
        )


def add_to_review(job: LabelJob, documents: Documents, predicted: pl.DataFrame) -> None:
    """Append rows to the review file, keeping those that it has and what a person wrote there."""
    fresh = predicted.filter(pl.col("random").is_null()).with_columns(
        category="answer", sort_key=pl.col("content").map_elements(digest, pl.String)
    )
    if fresh.is_empty():
        log.warning("There is no row left to review.")
        return
    chosen = choose(fresh, min(job.options.review, len(fresh)))
    openings = [" ".join(text.split())[:_OPENING_CHARACTERS] for text in documents.texts(chosen)]
    rows = chosen.select(
        pl.lit(None, pl.String).alias("label"),
        "category",
        pl.col("confidence").round(3).cast(pl.String),
        pl.Series("opening", openings),
        *("url", "id"),
        sample=pl.when("random")
        .then(pl.lit(user_labels.RANDOM))
        .otherwise(pl.lit(user_labels.INFORMATIVE)),
    )
    if job.review_file.exists():
        before = user_labels.read_label_file(job.review_file).rows
        spelled = {plain_name(column): column for column in before.columns}
        rows = pl.concat([before, rows.rename(spelled, strict=False)], how="diagonal")
    # The byte order mark makes Excel read the file as UTF-8, and save it so.
    write_atomically(job.review_file, to_csv(rows).encode("utf-8-sig"))
    log.info(
        f"Added {len(chosen):,} rows to {job.review_file}, {chosen['random'].sum():,} of them "
        "random. Write the right category in each row's `label`, and run `newstide label` again."
    )
