"""Build and open the site."""

from pathlib import Path

import typer

import newstide
from newstide.cli.studies import say_built
from newstide.cli.terminal import StudyOption

commands = typer.Typer()


@commands.command()
def build(study: StudyOption = Path()) -> None:
    """Bring the site up to date after an edit to topics.csv or [timeline]."""
    say_built(newstide.Study(study).build())
