"""Collect articles from a study's sources."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import FormatOption, StudyOption
from newstide.cli.terminal import print_table, progress_bars
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def crawl(
    study: StudyOption = Path(),
    plan: Annotated[
        bool, typer.Option("--plan", help="Only estimate the requests and days that are left.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Collect articles from the study's sources.

    It goes on until it has them all, or the day's quota of requests is spent.
    """
    with progress_bars():
        if not plan:
            newstide.Study(study).crawl()
            return
        table = newstide.Study(study).plan_crawl()
    print_table(table, format)
