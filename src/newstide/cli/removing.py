"""Take articles out of a study."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

import newstide
from newstide.cli.import_options import with_reading_options
from newstide.cli.terminal import FormatOption, StudyOption, day_option, print_table, progress_bars
from newstide.errors import NewstideError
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
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Only those with this value; may be repeated."),
    ] = None,
    first: Annotated[datetime | None, day_option("--from", "Only those from this day on.")] = None,
    last: Annotated[datetime | None, day_option("--to", "Only those up to this day.")] = None,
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
    """Take articles out, by id, file or filter, and list them. No crawl brings them back."""
    with progress_bars():
        table = newstide.Study(study).remove(
            *ids or [],
            files=files or [],
            where=_conditions(where or []),
            first=first.date() if first else None,
            last=last.date() if last else None,
            dry_run=dry_run,
            undo=undo,
            missing=missing,
            **options,
        )
    if len(table) or format is not Format.TABLE:
        print_table(table, format)


def _conditions(written: list[str]) -> dict[str, list[str]]:
    conditions: dict[str, list[str]] = {}
    for condition in written:
        column, equals, value = condition.partition("=")
        if not equals:
            raise NewstideError(f"--where is {condition!r}. Write it as in section=Sport.")
        conditions.setdefault(column.strip().lower(), []).append(value)
    return conditions
