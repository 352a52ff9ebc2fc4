"""Build and open the site, and name its topics."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.studies import say_built
from newstide.cli.terminal import StudyOption, say
from newstide.errors import NewstideError

commands = typer.Typer()


@commands.command()
def build(study: StudyOption = Path()) -> None:
    """Bring the site up to date after an edit to topics.csv or [timeline]."""
    say_built(newstide.Study(study).build())


@commands.command("open")
def open_site(study: StudyOption = Path()) -> None:
    """Open the site in a browser."""
    import webbrowser

    from newstide.workspace.folder import Workspace

    page = Workspace(study).site / "index.html"
    if not page.exists():
        raise NewstideError("The study has no site yet. Run `newstide run`.")
    if not webbrowser.open(page.as_uri()):
        raise NewstideError(f"No browser was found. Open {page.as_uri()} in one, or set BROWSER.")
    say_built(page)


@commands.command()
def curate(
    study: StudyOption = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Name, keep, drop and merge topics on a local page, which saves to topics.csv."""
    import webbrowser
    from threading import Thread

    from newstide.curate.curator import Curator
    from newstide.curate.server import CurateServer

    curator = Curator(study)
    curator.sheet()  # With no model, or a broken topics.csv, fail here and not on the page.
    with CurateServer(curator, port) as server, suppress(KeyboardInterrupt):
        say(f"Curate the topics at {server.url}\nEach edit is saved at once. Stop with Ctrl-C.")
        if browser:
            # A browser in the terminal does not return until it is closed.
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
    say("Stopped. `newstide build` brings the site up to date.")
