"""The `newstide` command. Commands import what they need as they run, so that it starts fast."""

import gc
import logging
import os
import sys
from copy import copy
from typing import Annotated

import typer

from newstide.cli import (
    articles,
    checking,
    choosing,
    contrasting,
    crawling,
    exporting,
    fetching,
    labelling,
    modelling,
    operating,
    plotting,
    publishing,
    recommending,
    removing,
    robustness,
    searching,
    site,
    studies,
    topics,
)
from newstide.cli.terminal import Messages
from newstide.errors import NewstideError
from newstide.memory import keep_freed_memory

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (
    studies,
    articles,
    searching,
    exporting,
    contrasting,
    plotting,
    removing,
    crawling,
    fetching,
    operating,
    modelling,
    choosing,
    robustness,
    recommending,
    topics,
    checking,
    site,
    publishing,
    labelling,
):
    app.add_typer(group.commands)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"newstide {version('newstide')}")
        raise typer.Exit


@app.callback()
def _top(
    context: typer.Context,
    study: Annotated[
        str | None, typer.Option(metavar="DIR", help="The study's folder, for any command.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """See how news topics rise and fall, and which articles explain each rise."""
    if study and context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"study": study}}


def main() -> None:
    # Imports make many lasting objects; collecting them, then and at exit, is wasted time.
    gc.set_threshold(700_000)
    keep_freed_memory()
    log = logging.getLogger("newstide")
    log.setLevel(logging.INFO)
    log.addHandler(Messages())
    log.propagate = False
    try:
        _only_for(sys.argv[1:2])()
    except Exception as error:
        if os.environ.get("NEWSTIDE_DEBUG"):
            raise
        log.error(_cause(error))
        sys.exit(1)
    finally:
        gc.freeze()


def _only_for(names: list[str]) -> typer.Typer:
    """Leave out the other groups of commands, since Typer would prepare every option of each."""
    narrow = copy(app)
    narrow.registered_groups = [
        group
        for group in app.registered_groups
        if group.typer_instance and set(names) & set(_names(group.typer_instance))
    ]
    return narrow if narrow.registered_groups else app


def _names(commands: typer.Typer) -> list[str]:
    return [
        one.name or getattr(one.callback, "__name__", "") for one in commands.registered_commands
    ]


def _cause(error: Exception) -> str:
    if isinstance(error, NewstideError):
        return str(error)
    if isinstance(error, OSError) or "(os error" in str(error):  # as Polars wraps one
        return f"{error}. Check the path, its permissions and the free disk space, then try again."
    if isinstance(error, MemoryError):
        return "Out of memory. Lower `max_terms` or `topics`, or narrow the training window."
    return f"{type(error).__name__}: {error}. Set NEWSTIDE_DEBUG=1 to see where it arose."
