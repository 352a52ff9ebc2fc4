"""Publish the site."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import StudyOption
from newstide.cli.terminal import progress_bars, say
from newstide.files.output import printable

commands = typer.Typer()


@commands.command()
def publish(
    to: Annotated[
        str | None,
        typer.Argument(metavar="[s3://BUCKET/PREFIX]", help="By default, `to` under [publish]."),
    ] = None,
    study: StudyOption = Path(),
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would change, and change nothing.")
    ] = False,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Go back to the version published before.")
    ] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Replace the site that another study put there.")
    ] = False,
) -> None:
    """Upload the built site to S3."""
    with progress_bars():
        if not dry_run:
            address = newstide.Study(study).publish(to, rollback=rollback, take_over=take_over)
            return say(f"The site is at {address}")
        changes = newstide.Study(study).plan_publish(to, rollback=rollback, take_over=take_over)
    for action, names in (("upload", changes.uploads), ("remove", changes.removals)):
        for name in names:
            print(action, printable(name))
    return say("This was a dry run: nothing was changed.")
