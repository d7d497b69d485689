"""`python -m finance_assets.gateway`, in place of `dagster-webserver`. It takes what the Helm chart passes."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer
import uvicorn
from pydantic import ValidationError

from finance_assets.gateway.callers import Callers
from finance_assets.gateway.settings import GatewaySettings

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def serve(
    host: Annotated[str, typer.Option("--host", "-h")] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", "-p", min=1, max=65535)] = 3000,
    workspace: Annotated[Path, typer.Option("--workspace", "-w", exists=True)] = Path("workspace.yaml"),
) -> None:
    """Serve Dagster's pages and API to those whom the desk lets in. Past loopback it requires a TLS proxy in front."""
    settings = _settings()
    if host not in LOOPBACK and not settings.is_secure:
        sys.exit(
            f"Passwords and sessions pass through Dagster, so on {host} it needs TLS in front. Put it behind a proxy "
            "that ends TLS and sets X-Forwarded-Proto, and set FINANCE_DAGSTER_URL to that proxy's https:// address."
        )
    from dagster import DagsterInstance

    from finance_assets.gateway.private import guarded_webserver

    logging.basicConfig(format="%(asctime)s %(message)s")
    with DagsterInstance.get() as instance, guarded_webserver(instance, workspace, Callers(settings)) as app:
        uvicorn.run(
            app,
            host=host,
            port=port,
            lifespan="off",
            access_log=False,
            server_header=False,
            log_level="warning",
        )


def _settings() -> GatewaySettings:
    try:
        return GatewaySettings()  # type: ignore[call-arg]
    except ValidationError as error:
        faults = "; ".join(
            "".join(f"FINANCE_{str(name).upper()}: " for name in fault["loc"]) + fault["msg"]
            for fault in error.errors()
        )
        sys.exit(f"Dagster takes its logins from the desk, and the settings for that are wrong ({faults}).")


if __name__ == "__main__":
    command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    command.command()(serve)
    command()
