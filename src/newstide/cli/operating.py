"""Keep a study fresh."""

import typer

commands = typer.Typer()
