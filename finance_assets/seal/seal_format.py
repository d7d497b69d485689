"""The documents that make a seal (docs/seal.md), as text. Nothing here needs a server."""

import hashlib
import json
from typing import Any

FORMAT = 1
MINUTES = "minutes.html"
TRIAL_BALANCE = "trial-balance.json"
VOUCHERS = "vouchers.json"
# The minutes quote the seal that covers them, so they are sealed with this in the place of its hash.
HASH_TO_COME = "SEAL-HASH".center(64, "-")


def as_text(document: Any) -> str:
    """A list has a row to a line."""
    if isinstance(document, list):
        return (
            "[\n"
            + ",\n".join(map(json.JSONEncoder(ensure_ascii=False, default=str).encode, document))
            + "\n]\n"
        )
    return json.dumps(document, indent=1, ensure_ascii=False, default=str) + "\n"


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def broken_roll_forward(earlier: list[dict[str, Any]], later: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The accounts that do not start a month as the trial balance of the month before left them."""
    left = {row["account"]: row["after_closing_minor"] for row in earlier}
    brought = {row["account"]: row["opening_minor"] for row in later}
    return [
        {
            "account": account,
            "sealed_lcy_minor": left.get(account, 0),
            "brought_lcy_minor": brought.get(account, 0),
        }
        for account in sorted(left.keys() | brought.keys())
        if left.get(account, 0) != brought.get(account, 0)
    ]
