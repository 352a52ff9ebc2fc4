"""Look inside the model."""

from pathlib import Path

import typer

import newstide
from newstide.cli.terminal import Format, FormatOption, StudyOption, print_table

commands = typer.Typer()


@commands.command()
def topics(study: StudyOption = Path(), format: FormatOption = Format.TABLE) -> None:
    """List the topics with their top terms."""
    print_table(newstide.Study(study).topics(), format)
