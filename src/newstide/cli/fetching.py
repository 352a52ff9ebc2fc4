"""Fetch articles' pages."""

from pathlib import Path
from typing import Annotated

import typer

from newstide.cli.terminal import Format, FormatOption, StudyOption, print_table, progress_bars, say
from newstide.errors import NewstideError

commands = typer.Typer()


@commands.command()
def fetch(
    study: StudyOption = Path(),
    retry: Annotated[
        bool, typer.Option("--retry", help="Also ask again for pages that were refused or gone.")
    ] = False,
    list_: Annotated[
        bool, typer.Option("--list", help="Fetch nothing; list the articles without text, and why.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Get the full text of articles that have only an address."""
    from newstide.stages import fetch as stage
    from newstide.workspace.folder import Workspace

    workspace = Workspace(study)
    if list_:
        print_table(stage.unfetched(workspace), format)
        return
    if not workspace.settings.fetch.enabled:
        raise NewstideError("This study has `enabled = false` under [fetch]. Take that line out.")
    with progress_bars():
        if stage.fetch(workspace, retry=retry):
            return
    if count := len(stage.without_text(workspace)):
        say(f"Nothing new to fetch. {count:,} articles have no text: see --list and --retry.")
    else:
        say("Nothing to fetch: no article with an address lacks its text.")
