"""The commands that correct a report and analyse a recording again."""

import typer

commands = typer.Typer()
