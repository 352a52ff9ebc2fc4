"""Collect articles from a study's sources."""

import typer

commands = typer.Typer()
