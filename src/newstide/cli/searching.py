"""Search the articles."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import (
    ByOption,
    FromOption,
    OutputOption,
    StudyOption,
    ToOption,
    WhereOption,
    filter_arguments,
)
from newstide.cli.terminal import print_table, progress_bars
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def search(
    query: Annotated[str, typer.Argument(help="""Such as '"sea level" OR flood*'.""")],
    study: StudyOption = Path(),
    timeline: Annotated[
        bool, typer.Option("--timeline", help="Print the matches' share of each period.")
    ] = False,
    by: ByOption = None,
    where: WhereOption = None,
    first: FromOption = None,
    last: ToOption = None,
    format: Annotated[
        Format | None, typer.Option(help="By default a table, or what --output's name ends in.")
    ] = None,
    output: OutputOption = None,
) -> None:
    """List the articles that match a query, with their passages."""
    filters = filter_arguments(where, first, last)
    with progress_bars():
        found = newstide.Study(study).search(
            query, timeline, by=by, **filters, output=output, format=format
        )
    if not output:
        print_table(found, format or Format.TABLE)
