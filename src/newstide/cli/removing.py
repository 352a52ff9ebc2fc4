"""Take articles out of a study."""

from pathlib import Path
from typing import Annotated, Any

import typer

import newstide
from newstide.cli.import_options import with_reading_options
from newstide.cli.options import (
    FormatOption,
    FromOption,
    StudyOption,
    ToOption,
    WhereOption,
    filter_arguments,
)
from newstide.cli.terminal import print_table, progress_bars
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
@with_reading_options
def remove(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID...]")] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", help="The articles that were imported from this file or folder."),
    ] = None,
    where: WhereOption = None,
    first: FromOption = None,
    last: ToOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would go, and change nothing.")
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Put back the articles of the last removal.")
    ] = False,
    missing: Annotated[
        bool, typer.Option("--missing", help="Go on without the articles that the store has lost.")
    ] = False,
    study: StudyOption = Path(),
    format: FormatOption = Format.TABLE,
    **options: Any,
) -> None:
    """Take articles out, by id, file or filter, and list them.

    No crawl brings them back, but --undo does.
    """
    with progress_bars():
        table = newstide.Study(study).remove(
            *ids or [],
            files=files or [],
            **filter_arguments(where, first, last),
            dry_run=dry_run,
            undo=undo,
            missing=missing,
            **options,
        )
    if len(table) or format is not Format.TABLE:
        print_table(table, format)
