"""The `finance` command. Commands import what they need when they run, so that each starts quickly."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable

import typer

from finance_assets.cli import (
    adoption,
    audit,
    backup,
    bank,
    cdc,
    changes,
    closing,
    demo,
    doctor,
    group,
    imports,
    layouts,
    metrics,
    parties,
    period,
    posting,
    recovery,
    refresh,
    reports,
    roles,
    secret,
    setup,
    stack,
    status,
    vouchers,
)
from finance_assets.cli.session import REFUSED, cause_of, say

app = typer.Typer(
    help="Close the books of a ledger too large for an ERP.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PANELS: dict[str, list[Callable[..., None]]] = {
    "The stack": [demo.demo, stack.up, stack.down, status.status, stack.env, stack.desk, setup.migrate],
    "Backups": [backup.backup, backup.restore],
    "Your own servers": [doctor.doctor, metrics.metrics, roles.roles],
    "Setting up": [imports.template],
    "Posting": [],
    "Closing": [closing.close, refresh.refresh, recovery.rebuild],
    "Reading and auditing": [changes.log, audit.verify],
}
GROUPS = {
    "Your own servers": {"adoption": adoption.app, "cdc": cdc.app},
    "Setting up": {
        "user": setup.user,
        "entity": setup.entity,
        "group": group.app,
        "import": imports.app,
        "layout": layouts.app,
        "change": changes.app,
        "party": parties.app,
        "secret": secret.app,
    },
    "Posting": {"wallet": posting.wallet, "rule": posting.rule, "schedule": posting.schedule},
    "Closing": {
        "voucher": vouchers.app,
        "period": period.app,
        "reconcile": bank.app,
        "statement": bank.statements,
    },
    "Reading and auditing": {
        "report": reports.app,
        "analyse": reports.analyse,
        "seal": audit.seal,
        "archive": audit.archive,
    },
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
    for name, subcommands in GROUPS.get(panel, {}).items():
        app.add_typer(subcommands, name=name, rich_help_panel=panel)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        # Most of a command's objects come from imports, and stay. Looking for garbage among them only costs time.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
    # The drivers' own warnings only repeat the error that follows them.
    logging.getLogger("clickhouse_connect").setLevel(logging.ERROR)
    try:
        app(arguments, prog_name="finance")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        say(cause_of(error))
        sys.exit(REFUSED)
