"""Check how far the topics' lines depend on the model."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import FormatOption, StudyOption, topic_counts
from newstide.cli.terminal import print_table, progress_bars, say
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def robust(
    seeds: Annotated[int, typer.Option(metavar="N", help="Fits of each number of topics.")] = 2,
    topics: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="By default, the model's and a fifth either side."),
    ] = None,
    study: StudyOption = Path(),
    format: FormatOption = Format.TABLE,
) -> None:
    """Test whether other fits would draw the same lines.

    It tries other seeds and numbers of topics, and leaves your model as it is.
    """
    with progress_bars():
        table = newstide.Study(study).robust(seeds, topic_counts(topics))
    print_table(table, format)
    verdicts = table["verdict"].to_list()
    say(
        f"Sound: {verdicts.count('sound')}. Varies: {verdicts.count('varies')}. "
        f"Fragile: {verdicts.count('fragile')}. Each topic's page shows its range over the fits."
    )
