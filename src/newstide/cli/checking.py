"""Say which articles belong to a subject."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import BrowserOption, PortOption, StudyOption

commands = typer.Typer()


@commands.command()
def check(
    subject: Annotated[
        str, typer.Argument(help="A subject's name or, with --audit, also a topic's id or name.")
    ],
    audit: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Measure its accuracy on N articles that it never learns from."
        ),
    ] = None,
    study: StudyOption = Path(),
    port: PortOption = 0,
    browser: BrowserOption = True,
) -> None:
    """Teach a subject, or measure its accuracy, in your browser.

    You say which articles belong to it, and your answers are saved in checks.csv.
    """
    newstide.Study(study).check_page(subject, audit, port, browser)
