"""Export tables."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import (
    ByOption,
    FromOption,
    OutputFormatOption,
    OutputOption,
    StudyOption,
    ToOption,
    WhereOption,
    filter_arguments,
)
from newstide.cli.terminal import standard_output
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def export(
    table: Annotated[
        str,
        typer.Argument(
            help="articles, excluded, topics, terms, weights, timeline, spikes, best, "
            "changes, subjects, matches, accuracy, robustness or envelopes."
        ),
    ],
    study: StudyOption = Path(),
    format: OutputFormatOption = None,
    output: OutputOption = None,
    with_text: Annotated[bool, typer.Option("--with-text", help="Add articles' text.")] = False,
    by: ByOption = None,
    where: WhereOption = None,
    first: FromOption = None,
    last: ToOption = None,
) -> None:
    """Print one of the study's tables."""
    with nullcontext(output) if output else standard_output(format or Format.CSV) as to:
        newstide.Study(study).export_to(
            to, table, with_text, by, **filter_arguments(where, first, last), format=format
        )
