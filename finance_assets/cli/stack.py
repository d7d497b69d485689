"""The commands that run the embedded stack."""

import os
from typing import Annotated

import typer

from finance_assets.cli.session import say, settings
from finance_assets.cli.status import how_to_log_in
from finance_assets.errors import Refused
from finance_assets.local.environment import given_preferences, use_embedded_settings
from finance_assets.local.home import Home


def up(
    no_ui: Annotated[
        bool, typer.Option("--no-ui", help="Leave out the web pages and Dagster's daemon.")
    ] = False,
) -> None:
    """Start the embedded stack in the background, or those of its parts that are missing."""
    from finance_assets.local import stack

    stack.up(ui=not no_ui)
    typer.echo(f"The stack in {Home().path} is up.")
    for title, part in (("The desk", "desk"), ("Dagster", "dagster-webserver")):
        if url := stack.url(part):
            typer.echo(f"{title}: {url}")
    if stack.url("desk"):
        typer.echo(how_to_log_in())


def desk(host: str = "127.0.0.1", port: Annotated[int, typer.Option(min=1, max=65535)] = 8080) -> None:
    """Serve the desk in the foreground. Past loopback it requires a TLS proxy in front."""
    from finance_assets.desk.app import serve

    given = settings()
    say(f"Starting the desk on {host}:{port}.")
    serve(given, host, port)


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
