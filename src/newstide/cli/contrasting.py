"""Compare two groups, or two times."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import (
    FormatOption,
    FromOption,
    StudyOption,
    ToOption,
    WhereOption,
    day_option,
    filter_arguments,
)
from newstide.cli.terminal import print_table
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def contrast(
    line: Annotated[
        str | None,
        typer.Argument(help="A topic's id or name, or a subject or category. By default, all."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that has the groups.")
    ] = None,
    groups: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="The two values to compare.")
    ] = None,
    before: Annotated[
        str | None, day_option("--before", "Compare the time from this day with that before.")
    ] = None,
    where: WhereOption = None,
    first: FromOption = None,
    last: ToOption = None,
    study: StudyOption = Path(),
    format: FormatOption = Format.TABLE,
) -> None:
    """Compare two groups, or the times before and after a date.

    It gives the difference in each line's share, with its 95% interval.
    """
    import polars as pl

    table = newstide.Study(study).contrast(
        line,
        by=by,
        groups=groups,
        before=before,
        **filter_arguments(where, first, last),
    )
    if format is Format.TABLE:  # three decimals would round a small share, or a small p, to zero
        for column in table:
            if column.dtype.is_float():
                shape = ".2g" if column.name in ("p", "p_adjusted") else ".5f"
                table = table.with_columns(pl.Series(column.name, [f"{x:{shape}}" for x in column]))
    print_table(table, format)
