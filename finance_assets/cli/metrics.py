"""The `metrics` command."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli.session import REFUSED, say, settings
from finance_assets.errors import Refused

if TYPE_CHECKING:
    from finance_assets.settings import Settings

TOKEN_CHARS = 16
TURN_WAIT_S = 10


def metrics(
    once: Annotated[bool, typer.Option("--once", help="Print them and stop.")] = False,
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 9464,
) -> None:
    """Serve Prometheus metrics at /metrics, to whoever sends FINANCE_METRICS_TOKEN as a bearer token."""
    from finance_assets.operations.metrics import Scrape

    if once:
        scrape = Scrape(settings())
        print(scrape.text().decode(), end="")
        raise typer.Exit(0 if scrape.is_complete else REFUSED)
    token = os.environ.get("FINANCE_METRICS_TOKEN", "").strip()
    if len(token) < TOKEN_CHARS:
        raise Refused(
            f"Set FINANCE_METRICS_TOKEN to a secret of {TOKEN_CHARS} characters or more, or use --once."
        )
    _serve(settings(), token, host, port)


def _serve(given: "Settings", token: str, host: str, port: int) -> None:
    import hmac
    import threading

    import uvicorn
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import Response
    from starlette.routing import Route

    from finance_assets.operations.metrics import Scrape

    # One scrape at a time, or a store that hangs would gather a Postgres connection for each.
    turn = threading.Lock()

    def answer(request: Request) -> Response:
        if not hmac.compare_digest(
            request.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()
        ):
            return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        if not turn.acquire(timeout=TURN_WAIT_S):
            return Response("An earlier scrape has not ended.", 503)
        try:
            return Response(Scrape(given).text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
        finally:
            turn.release()

    say(f"Serving /metrics on {host}:{port}.")
    app = Starlette(routes=[Route("/metrics", answer)])
    uvicorn.run(app, host=host, port=port, access_log=False, server_header=False, log_level="warning")
