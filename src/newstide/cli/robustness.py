"""Check how far the topics' lines depend on the model."""

import re
from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.terminal import FormatOption, StudyOption, print_table, progress_bars, say
from newstide.errors import NewstideError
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


def topic_counts(topics: str | None) -> list[int]:
    """Read the value of a --topics option, such as "10,15,20"."""
    counts = [] if topics is None else re.split(r"[\s,;]+", topics.strip(" ,"))
    if not all(map(str.isdecimal, counts)):
        raise NewstideError(f"--topics is {topics!r}. Write whole numbers, as in 10,15,20.")
    return list(map(int, counts))
