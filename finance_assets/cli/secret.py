"""The `secret` commands. No secret is taken as an argument, or printed."""

import os
import sys
from typing import TYPE_CHECKING

import typer

from finance_assets.cli.session import settings
from finance_assets.errors import Refused
from finance_assets.local.environment import names_other_servers
from finance_assets.local.home import Home

if TYPE_CHECKING:
    from finance_assets.stores.postgres import Postgres

NEW_SECRET = "FINANCE_NEW_MASTER_SECRET"

app = typer.Typer(help="The master secret, which encrypts the register of parties.", no_args_is_help=True)


@app.command()
def rotate() -> None:
    """Encrypt the register under a new secret. On your own servers, give it in FINANCE_NEW_MASTER_SECRET."""
    from finance_assets.core import log
    from finance_assets.local import master_secret
    from finance_assets.operations.migrations import connect_as_admin, has_current_functions

    given = settings()
    with connect_as_admin(given) as admin:
        # Older functions do not wait for a rotation, and could write under the old secret.
        if not has_current_functions(admin):
            raise Refused("Postgres has the functions of another release. Run `finance migrate` first.")
        log.act_for(admin, log.system_user())
        if names_other_servers():
            old = given.master_secret.get_secret_value() if given.master_secret else ""
            print(_rotate(admin, old, _given_secret(old)))
            print("Set FINANCE_MASTER_SECRET to the new secret wherever it is set, and restart the desk.")
        elif os.environ.get(NEW_SECRET):
            raise Refused(f"The embedded stack makes its own secret. Unset {NEW_SECRET}.")
        else:
            with master_secret.replacing(Home()) as (old, new):
                outcome = _rotate(admin, old, new)
            print(f"{outcome}\nThe new secret is in {Home().state_file}. Take a new backup.")


def _given_secret(old: str) -> str:
    from finance_assets.parties.party_keys import SHORTEST_SECRET

    new = os.environ.get(NEW_SECRET, "")
    if not new and sys.stdin.isatty():
        new = typer.prompt("The new secret", hide_input=True, confirmation_prompt=True, err=True)
    if len(new) < SHORTEST_SECRET or new == old:
        raise Refused(
            f"Set {NEW_SECRET} to at least {SHORTEST_SECRET} random characters, as from `openssl rand -hex 32`, "
            "that differ from FINANCE_MASTER_SECRET. Store it safely first."
        )
    return new


def _rotate(admin: "Postgres", old: str, new: str) -> str:
    from pydantic import SecretStr

    from finance_assets.parties import rotation
    from finance_assets.parties.party_keys import Keys

    def keys(secret: str) -> Keys:
        return Keys(settings().model_copy(update={"master_secret": SecretStr(secret)}))

    count = rotation.rotate(admin, keys(old), keys(new))
    if count is None:
        return "An earlier run had already encrypted the register under the new secret."
    return f"The register is encrypted under the new secret, with {count:,} party record(s)."
