"""Sort documents into seed-word categories."""

import typer

commands = typer.Typer()
