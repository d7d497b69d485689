"""The commands that run the embedded stack."""

import os
from typing import Annotated

import typer

from finance_assets.errors import Refused
from finance_assets.local.home import Home, given_preferences, use_embedded_settings


def up(
    no_ui: Annotated[
        bool, typer.Option("--no-ui", help="Leave out the web pages and Dagster's daemon.")
    ] = False,
) -> None:
    """Start the embedded stack in the background, or those of its parts that are missing."""
    from finance_assets.local import stack

    stack.up(ui=not no_ui)
    typer.echo(f"The stack in {Home().path} is up.")
    if url := stack.dagster_url():
        typer.echo(f"Dagster: {url}")


def down() -> None:
    """Stop the embedded stack. Its data stays."""
    from finance_assets.local import stack

    stack.down()
    typer.echo(f"The stack in {Home().path} is down.")


def env() -> None:
    """Print the settings as KEY=VALUE lines. They hold passwords."""
    home = Home()
    if not use_embedded_settings():
        settings = {
            name: value for name, value in os.environ.items() if name.startswith(("FINANCE_", "DAGSTER_"))
        }
    elif state := home.state():
        settings = home.settings(state) | given_preferences()
    else:
        raise Refused(f"There is no stack in {home.path}. Run `finance up`.")
    for name, value in settings.items():
        typer.echo(f"{name}={value}")
