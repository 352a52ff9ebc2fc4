"""Collect articles from a study's sources."""

from pathlib import Path
from typing import Annotated

import typer

from newstide.cli.terminal import Format, FormatOption, StudyOption, print_table, progress_bars, say

commands = typer.Typer()


@commands.command()
def crawl(
    study: StudyOption = Path(),
    plan: Annotated[
        bool, typer.Option("--plan", help="Only estimate the requests and days that are left.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Collect articles from the study's sources, until they or the day's quota run out."""
    from newstide.crawl import estimate
    from newstide.flows.launch import launch
    from newstide.stages import crawl
    from newstide.workspace.folder import Workspace

    workspace = Workspace(study)
    if not plan:
        crawl.checked_scope(workspace)
        with progress_bars():
            launch("crawl", study=str(workspace.folder))
        return
    scope = crawl.plan(workspace)
    print_table(estimate.plan_table(scope), format)
    for outlook in estimate.estimates(scope):
        say(
            str(outlook) if outlook.requests else f"{outlook.source.kind} has nothing left to read."
        )
