"""Chooses between the embedded stack and other servers. Every command imports this module: keep it light."""

import os

from finance_assets.errors import Refused
from finance_assets.local.home import HOST, PREFERENCES, Home


def names_other_servers() -> bool:
    given, state = os.environ.get("FINANCE_POSTGRES_URL"), Home().state()
    # The password tells our own URL even after the port has changed.
    return bool(given and not (state and f":{state.passwords['finance_app']}@" in given))


def use_embedded_settings() -> bool:
    """Put the stack's settings, if any yet, into the environment. False if that names other servers."""
    if names_other_servers():
        return False
    home = Home()
    if state := home.state():
        _require_own_stack(home)
        os.environ.update(home.settings(state) | given_preferences() | proxy_exemption())
    return True


def given_preferences() -> dict[str, str]:
    return {name: os.environ[name] for name in PREFERENCES if os.environ.get(name)}


def proxy_exemption() -> dict[str, str]:
    """HTTP clients would otherwise send loopback requests, passwords and all, to the user's proxy."""
    hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or HOST
    if hosts != "*" and HOST not in hosts.split(","):
        hosts += f",{HOST}"
    return {"no_proxy": hosts, "NO_PROXY": hosts}


def _require_own_stack(home: Home) -> None:
    if (last := home.last_path()) == str(home.path):
        return
    from finance_assets.local import processes

    if not processes.run_in(home):
        origin = f"was copied or moved from {last}" if last else "is not running, or is a copy"
        raise Refused(f"{home.path} {origin}. Run `finance up` to start it as a stack of its own.")
