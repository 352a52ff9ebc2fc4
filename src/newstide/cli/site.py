"""Build and open the site, and name its topics."""

from pathlib import Path

import typer

import newstide
from newstide.cli.options import BrowserOption, PortOption, StudyOption
from newstide.cli.terminal import say_built

commands = typer.Typer()


@commands.command()
def build(study: StudyOption = Path()) -> None:
    """Bring the site up to date with your edits and articles."""
    say_built(newstide.Study(study).build())


@commands.command("open")
def open_site(study: StudyOption = Path()) -> None:
    """Open the site in a browser."""
    say_built(newstide.Study(study).open())


@commands.command()
def curate(
    study: StudyOption = Path(), port: PortOption = 0, browser: BrowserOption = True
) -> None:
    """Name, keep, drop and merge topics in your browser.

    Your edits are saved in topics.csv.
    """
    newstide.Study(study).curate(port, browser)
