"""Fetch articles' pages."""

import typer

commands = typer.Typer()
