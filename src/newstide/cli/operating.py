"""Keep a study fresh."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.terminal import StudyOption, day_option, progress_bars, say_built
from newstide.files.output import printable
from newstide.stages import STAGES

commands = typer.Typer()


@commands.command()
def refresh(study: StudyOption = Path()) -> None:
    """Collect what is new, score it with the current model, rebuild and publish."""
    with progress_bars():
        page = newstide.Study(study).refresh()
    say_built(page)


@commands.command()
def backfill(
    first: Annotated[str, day_option("--from", "The first day, month or year, such as 2001-09.")],
    last: Annotated[str, day_option("--to", "The last one.")],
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
    """Resume the last run from the stage that failed, or do one stage again."""
    with progress_bars():
        page = newstide.Study(study).rerun(stage)
    say_built(page)


@commands.command()
def status(study: StudyOption = Path()) -> None:
    """Show coverage, quota, stages and the last failure."""
    print(printable(newstide.Study(study).status()))


@commands.command()
def serve(
    study: StudyOption = Path(),
    port: Annotated[int, typer.Option(min=1, max=65535, help="Of the Prefect UI.")] = 4200,
) -> None:
    """Run Prefect's server, its UI and the study's schedules on this machine."""
    newstide.Study(study).serve(port)
