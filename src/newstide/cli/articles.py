"""Import articles."""

from pathlib import Path
from typing import Annotated, Any

import typer

import newstide
from newstide.cli.import_options import with_import_options
from newstide.cli.terminal import (
    StudyOption,
    progress_bars,
)

commands = typer.Typer()


@commands.command("import")
@with_import_options
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    study: StudyOption = Path(),
    **options: Any,
) -> None:
    """Add articles from CSV, TSV, xlsx, JSON or Parquet files, or from folders."""
    with progress_bars():
        newstide.Study(study).import_files(*files, **options)
