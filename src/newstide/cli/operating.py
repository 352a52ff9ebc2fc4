"""Keep a study fresh."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import StudyOption, day_option
from newstide.cli.terminal import progress_bars, say_built
from newstide.files.output import printable
from newstide.stages import STAGES

commands = typer.Typer()


@commands.command()
def refresh(study: StudyOption = Path()) -> None:
    """Collect new articles, and update the site with the same topics.

    It also publishes the site, if [publish] names a target.
    """
    with progress_bars():
        page = newstide.Study(study).refresh()
    say_built(page)


@commands.command()
def backfill(
    first: Annotated[str, day_option("--from", "The first day, month or year, such as 2001-09.")],
    last: Annotated[str, day_option("--to", "The last day, month or year.")],
    study: StudyOption = Path(),
) -> None:
    """Collect one range of days again, then rebuild and publish."""
    with progress_bars():
        page = newstide.Study(study).backfill(first, last)
    say_built(page)


@commands.command()
def rerun(
    stage: Annotated[
        str | None,
        typer.Argument(
            metavar="[STAGE]",
            help=f"One of: {', '.join(STAGES)}.",
        ),
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Resume the last run where it failed, or do one stage again."""
    with progress_bars():
        page = newstide.Study(study).rerun(stage)
    say_built(page)


@commands.command()
def status(study: StudyOption = Path()) -> None:
    """Show what the study holds, how far it is, and what last failed."""
    print(printable(newstide.Study(study).status()))


@commands.command()
def serve(
    study: StudyOption = Path(),
    port: Annotated[
        int, typer.Option(min=1, max=65535, help="The port of Prefect's web page.")
    ] = 4200,
) -> None:
    """Keep the study up to date on a schedule, until you stop it.

    It runs Prefect, the scheduler, on this machine. Prefect's web page shows each run.
    """
    newstide.Study(study).serve(port)
