"""Fetch articles' pages."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import FormatOption, StudyOption
from newstide.cli.terminal import print_table, progress_bars
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def fetch(
    study: StudyOption = Path(),
    retry: Annotated[
        bool, typer.Option("--retry", help="Also ask again for pages that were refused or gone.")
    ] = False,
    list_: Annotated[
        bool, typer.Option("--list", help="Fetch nothing; list the articles without text, and why.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Get the full text of articles that have only an address."""
    if list_:
        print_table(newstide.Study(study).unfetched(), format)
        return
    with progress_bars():
        newstide.Study(study).fetch(retry)
