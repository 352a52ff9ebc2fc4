"""Look inside the model."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import FormatOption, StudyOption
from newstide.cli.terminal import print_table, say
from newstide.errors import NewstideError
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def topics(
    headlines: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="List each topic's N best headlines.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="section", help="Compare the topics with the publisher's sections."),
    ] = None,
    study: StudyOption = Path(),
    format: FormatOption = Format.TABLE,
) -> None:
    """List the topics with their top terms."""
    if not (headlines or by):
        return print_table(newstide.Study(study).topics(), format)
    if headlines and by:
        raise NewstideError("--headlines and --by give different tables. Choose one.")

    if headlines:
        table = newstide.Study(study).headlines(headlines)
        return print_table(table.drop("url") if format is Format.TABLE else table, format)
    if by != "section":
        raise NewstideError(f"Topics cannot be compared with {by!r}. Write --by section.")
    found = newstide.Study(study).sections()
    print_table(found.summary if format is Format.TABLE else found.cells, format)
    return say(
        f"Agreement with the sections: {found.agreement:.3f} (normalised mutual information; "
        f"0 is none and 1 is full). {found.purity:.0%} of articles are in their dominant topic's "
        "commonest section."
    )
