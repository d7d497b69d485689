"""The `cdc` commands."""

import typer

app = typer.Typer(help="The built-in CDC, for your own servers.", no_args_is_help=True)


@app.command()
def run() -> None:
    """Copy payments from Postgres to ClickHouse until stopped. It waits out an outage of either."""
    from finance_assets.operations import cdc

    cdc.keep_replicating()
