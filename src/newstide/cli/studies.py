"""Start a study, and run it."""

from pathlib import Path
from typing import Annotated, Any

import typer

import newstide
from newstide.cli.import_options import with_import_options
from newstide.cli.options import StudyOption
from newstide.cli.terminal import progress_bars, say_built

commands = typer.Typer()


@commands.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("newstide-demo"),
) -> None:
    """Build an example study of the State of the Union addresses."""
    with progress_bars():
        study = newstide.Study.demo(folder)
    say_built(study.page)


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    template: Annotated[str, typer.Option(help="blank, demo or september11.")] = "blank",
    site: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Follow this outlet, by its API, sitemap or feed."),
    ] = None,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="The site is on your own network.")
    ] = False,
) -> None:
    """Start a study: a folder for articles, settings and results."""
    newstide.Study.init(folder, template, site, allow_private)


@commands.command()
@with_import_options
def run(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]")] = None,
    study: StudyOption = Path(),
    **options: Any,
) -> None:
    """Read articles, find their topics, and build the site.

    It imports any files, crawls any sources, and skips whatever is up to date.
    """
    with progress_bars():
        page = newstide.Study(study).run(*files or [], **options)
    say_built(page)
