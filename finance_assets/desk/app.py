"""The desk's addresses, and the server that answers at them."""

from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from finance_assets.desk import (
    admission,
    approvals,
    board,
    group_months,
    group_setup,
    login,
    mappings,
    pack,
    postings,
    reconciliation,
    reports,
    setup,
    uploads,
)
from finance_assets.desk.visit import Desk, page
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.settings import Settings

HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
POLICY = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
READ = {
    "/": board.board,
    "/dagster": admission.send_back,
    "/months/{entity}/{period}": board.month,
    "/groups/{group}/{period}": group_months.month,
    "/vouchers": approvals.listing,
    "/vouchers/{id:uuid}": approvals.voucher,
    "/vouchers/{id:uuid}/lines.xlsx": approvals.all_lines,
    "/vouchers/{id:uuid}/documents/{sha256}": approvals.document,
    "/payments/{id:uuid}": reports.payment,
    "/reports": reports.overview,
    "/reports/{name}": reports.report,
    "/reports/pack/{form}": pack.to_sign,
    "/postings": postings.postings,
    "/uploads": uploads.choose,
    "/setup/chart": setup.chart,
    "/setup/mapping": mappings.mapping,
    "/setup/comparatives": mappings.published,
    "/setup/rates": setup.exchange_rates,
    "/setup/entities": setup.entity,
    "/setup/groups": group_setup.groups,
    "/setup/changes": setup.changes,
    "/setup/log": setup.history,
}
CHANGE = {
    "/logout": login.log_out,
    "/months/{entity}/{period}": board.move,
    "/groups/{group}/{period}": group_months.decide,
    "/vouchers": approvals.approve,
    "/vouchers/{id:uuid}/reject": approvals.reject,
    "/vouchers/{id:uuid}/reverse": approvals.reverse,
    "/vouchers/{id:uuid}/documents": approvals.attach,
    "/vouchers/{id:uuid}/documents/{sha256}": approvals.detach,
    "/reports/reconciliation": reconciliation.decide,
    "/statements/withdraw": reconciliation.withdraw,
    "/uploads": uploads.upload,
    "/uploads/layouts": uploads.forget_layout,
    "/setup/entities": setup.change_entity,
    "/setup/groups": group_setup.change,
    "/setup/changes": setup.decide,
}


def build_app(settings: Settings) -> Starlette:
    desk = Desk(settings)
    # Browsers hold a form's redirects to the policy too, and the login's may end in Dagster.
    policy = f"{POLICY} {(settings.dagster_url or '').rstrip('/')}".strip()

    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        if desk.is_secure and request.headers.get("X-Forwarded-Proto") != "https":
            return PlainTextResponse(
                "The desk answers only through its TLS proxy, which sets X-Forwarded-Proto.", 403
            )
        response = await answer(request)
        response.headers.update(HEADERS | {"Content-Security-Policy": policy})
        response.headers["Cache-Control"] = (
            "no-cache" if request.url.path.startswith("/static/") else "no-store"
        )
        return response

    hosts = ["127.0.0.1", "localhost", urlsplit(settings.desk_url or "").hostname or "localhost"]
    return Starlette(
        routes=[
            Route("/login", login.endpoint(desk), methods=["GET", "POST"]),
            Route("/dagster/caller", admission.caller_endpoint(desk), methods=["POST"]),
            Route("/dagster/ticket", admission.ticket_endpoint(desk), methods=["POST"]),
            *(Route(path, page(desk, handler), methods=["GET"]) for path, handler in READ.items()),
            *(Route(path, page(desk, handler), methods=["POST"]) for path, handler in CHANGE.items()),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=hosts),
            Middleware(BaseHTTPMiddleware, dispatch=guard),
        ],
    )


def serve(settings: Settings, host: str, port: int) -> None:
    try:
        is_local = host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        is_local = False
    if not is_local and not (settings.desk_url or "").startswith("https://"):
        raise Refused(
            "People type their passwords into the desk, so on {host} it needs TLS in front.",
            host=host,
            remedy=Remedy(
                "Put it behind a proxy that ends TLS and sets X-Forwarded-Proto, and set FINANCE_DESK_URL to that "
                "proxy's https:// address."
            ),
        )
    uvicorn.run(
        build_app(settings), host=host, port=port, access_log=False, server_header=False, log_level="warning"
    )
