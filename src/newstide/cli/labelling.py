"""Sort documents into seed-word categories."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import OutputFormatOption, OutputOption, StudyOption
from newstide.cli.terminal import print_table, progress_bars
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def label(
    urls: Annotated[
        Path | None,
        typer.Argument(
            metavar="[URLS]", help="A list of addresses; without one, the study's articles."
        ),
    ] = None,
    categories: Annotated[
        Path | None,
        typer.Option(help='Lines such as art = ["painting"]. Default: categories.toml.'),
    ] = None,
    classifier: Annotated[
        Path | None, typer.Option(help="Apply this saved classifier, and train none.")
    ] = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(help="A file of your own labels: `label`, and `url` or `id`."),
    ] = None,
    review: Annotated[
        int, typer.Option(min=0, metavar="N", help="Add N rows to check to review.csv.")
    ] = 0,
    timeline: Annotated[
        bool, typer.Option("--timeline", help="Print the categories over time, not the rows.")
    ] = False,
    embed: Annotated[
        bool | None, typer.Option("--embed/--no-embed", help="Add sentence embeddings.")
    ] = None,
    url_column: Annotated[str | None, typer.Option(help="The column of addresses.")] = None,
    text_column: Annotated[str | None, typer.Option(help="A column of texts to label.")] = None,
    label_column: Annotated[str | None, typer.Option(help="The column of your labels.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The files' encoding, if detected wrongly.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Fetch from this host although it is private.")
    ] = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Also ask again for pages that were refused or gone.")
    ] = False,
    study: StudyOption = Path(),
    format: OutputFormatOption = None,
    output: OutputOption = None,
) -> None:
    """Sort links or articles into categories of your own.

    It learns each category from a few typical words, called seeds.
    """
    columns = {"url": url_column, "text": text_column, "label": label_column}
    with progress_bars():
        table = newstide.Study(study).label(
            urls,
            timeline=timeline,
            output=output,
            format=format,
            categories=categories,
            classifier=classifier,
            labels=labels or [],
            review=review,
            columns={name: column for name, column in columns.items() if column},
            encoding=encoding,
            embed=embed,
            allow_hosts=allow_host or [],
            retry=retry,
        )
    if not output:
        print_table(table, format or Format.CSV)
