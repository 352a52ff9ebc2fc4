"""Publish the site."""

import typer

commands = typer.Typer()
