"""Installs PostgreSQL and MinIO from conda-forge, once for all of a user's stacks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from finance_assets.errors import Refused
from finance_assets.local.home import locked

PACKAGES = ("postgresql >=16,<19", "minio-server")
TIMEOUT_S = 900


def cache() -> Path:
    if folder := os.environ.get("FINANCE_CACHE"):
        return Path(folder).expanduser().resolve()
    # Root runs Postgres under another account, which cannot enter root's home. Only root can write here.
    return Path("/var/cache/finance-assets") if os.geteuid() == 0 else user_cache_path("finance-assets")


def program(name: str) -> str:
    return str(cache() / "programs/bin" / name)


def installed() -> bool:
    return (cache() / "programs/.complete").exists()


def install() -> None:
    try:
        if not cache().exists():
            cache().mkdir(parents=True, exist_ok=True)
            cache().chmod(0o755)
        with locked(cache() / "install.lock"):
            # The installer has a process of its own because it can crash, even after it has finished.
            cause = "" if installed() else _run_installer()
    except OSError as error:
        cause = f"cannot write to {cache()} ({error.strerror}); FINANCE_CACHE names another folder"
    if not installed():
        raise Refused(
            f"Could not fetch PostgreSQL and MinIO (postgresql, minio-server) from {_channel()}: {cause}\n"
            "Check the network and run `finance up` again, or set FINANCE_CONDA_CHANNEL to a mirror.\n"
            "To use your own servers instead, set FINANCE_POSTGRES_URL, FINANCE_POSTGRES_ADMIN_URL, "
            "FINANCE_CLICKHOUSE_URL and the FINANCE_S3_* settings, then run `finance migrate`."
        )


def _channel() -> str:
    return os.environ.get("FINANCE_CONDA_CHANNEL") or "conda-forge"


def _run_installer() -> str:
    """Returns what went wrong, if anything did."""
    shutil.rmtree(cache() / "programs", ignore_errors=True)
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
            umask=0o022,
        )
    except subprocess.TimeoutExpired:
        return f"not done after {TIMEOUT_S} s"
    finally:
        shutil.rmtree(cache() / "downloads", ignore_errors=True)
    return done.stderr.strip()[-600:] or f"the installer ended with status {done.returncode}"


async def _fetch() -> None:
    import rattler

    downloads = cache() / "downloads"
    records = await rattler.solve(
        [_channel()],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, cache() / "programs", cache_dir=downloads, show_progress=False)
    (cache() / "programs/.complete").touch()


if __name__ == "__main__":
    import asyncio

    try:
        asyncio.run(_fetch())
    except Exception as error:
        sys.exit(str(error))
