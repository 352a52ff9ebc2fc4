"""Choose a model."""

import json
from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import FormatOption, StudyOption, topic_counts
from newstide.cli.terminal import print_table, progress_bars, say
from newstide.errors import NewstideError
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def tune(
    topics: Annotated[
        str | None,
        typer.Option(
            metavar="N,N,...", help="Numbers to try; by default, five around the study's."
        ),
    ] = None,
    kind: Annotated[
        str | None, typer.Option(help="nmf, embedding or lda; by default, the study's.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="Fits of each number.")] = 3,
    plot: Annotated[
        Path | None, typer.Option(help="A .png, .svg or .pdf file; by default, data/tune.png.")
    ] = None,
    study: StudyOption = Path(),
    format: FormatOption = Format.TABLE,
) -> None:
    """Try several numbers of topics, and recommend one."""
    counts = topic_counts(topics)
    with progress_bars():
        found = newstide.Study(study).tune(counts, kind=kind, seeds=seeds, plot=plot)
    print_table(found.table, format)
    say(found.reason)
    use = f"`topics = {found.recommended}`" + (f' and `kind = "{kind}"`' if kind else "")
    say(f"To use it, set {use} under [model], and run `newstide run`. The plot is {found.plot}")


@commands.command()
def compare(
    fits: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FIT [FIT]]",
            help="current, previous, or a method to fit now: nmf, als, lda, embedding, sklearn "
            "or sklearn-KIND, with optional :TOPICS:SEED. One fit is compared with current, and "
            "none means sklearn.",
        ),
    ] = None,
    topics: Annotated[int | None, typer.Option(help="The number of topics in any new fit.")] = None,
    study: StudyOption = Path(),
    format: FormatOption = Format.TABLE,
) -> None:
    """Put two fits side by side, with their topics in matching order."""
    if len(fits or ()) > 2:
        raise NewstideError("Name two fits at most, as in `newstide compare als sklearn`.")
    import polars as pl

    left, right = ["current", *(fits or ["sklearn"])][-2:]
    with progress_bars():
        found = newstide.Study(study).compare(left, right, topics)
    if format is Format.JSON:
        print(json.dumps({"fits": found.fits.to_dicts(), "topics": found.topics.to_dicts()}))
    elif format is Format.TABLE:
        # Errors differ in their fourth digit, and a mean squared error is millionths.
        figures = (
            pl.Series(name, [None if value is None else f"{value:.5g}" for value in column])
            for name, column in found.fits.select("^.*(error|perplexity)$").to_dict().items()
        )
        fitted = found.fits.with_columns(figures)
        print_table(fitted.select(column for column in fitted if column.count()))
        print()
        print_table(found.topics)
    else:
        print_table(found.topics, format)
        for fit in found.fits.iter_rows(named=True):
            say(", ".join(f"{name} {value}" for name, value in fit.items() if value is not None))
