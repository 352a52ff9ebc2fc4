"""Publish the site."""

from pathlib import Path
from typing import Annotated

import typer

from newstide.cli.terminal import StudyOption, printable, progress_bars, say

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
    from newstide.stages import publish as stage
    from newstide.workspace.folder import Workspace

    workspace = Workspace(study)
    if not rollback and stage.is_older_than_topics(workspace):
        say("Note: topics.csv is newer than the site. `newstide build` takes in any edits.")
    with progress_bars():
        published = stage.publish(workspace, to, dry_run, rollback, take_over)
    if not dry_run:
        say(f"The site is at {published.address}")
        return
    changes = published.changes
    for action, names in (("upload", changes.uploads), ("remove", changes.removals)):
        for name in names:
            print(action, printable(name))
    say("This was a dry run: nothing was changed.")
