"""The register's cryptography. Only this process sees the master secret, a party's key or a name."""

import hmac
import json
import os
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.parties import tax_ids
from finance_assets.settings import Settings

SHORTEST_SECRET = 32
NONCE_BYTES = 12
PARTS = {"identity": ("tax_id", "name"), "contact": ("email", "phone", "address")}
FIELDS = (*PARTS["identity"], *PARTS["contact"])


class StoredParty(NamedTuple):
    """A row of the register. Postgres holds a blocked party's key back, and a purged one has only its number."""

    party: int
    lookup: bytes | None
    wrapped_key: bytes | None
    identity: bytes | None
    contact: bytes | None
    is_erased: bool
    is_purged: bool


class Encrypted(NamedTuple):
    lookup: bytes
    wrapped_key: bytes
    identity: bytes
    contact: bytes


class Keys:
    def __init__(self, settings: Settings) -> None:
        secret = settings.master_secret.get_secret_value() if settings.master_secret else ""
        if len(secret) < SHORTEST_SECRET:
            raise Refused(
                "The register of parties needs FINANCE_MASTER_SECRET, of at least {length} random characters.",
                length=SHORTEST_SECRET,
                remedy=Remedy(
                    "On the embedded stack, run `finance up`.", desk="Tell whoever runs the servers."
                ),
            )
        self.fingerprint, self._finding, self._wrapping = (
            hmac.digest(secret.encode(), use, "sha256") for use in (b"fingerprint", b"finding", b"wrapping")
        )

    def lookup(self, tax_id: str) -> bytes:
        return hmac.digest(self._finding, tax_ids.normalised(tax_id).encode(), "sha256")

    def encrypted(self, details: dict[str, str]) -> Encrypted:
        """Under a new key of the party's own, which opens only beside its lookup."""
        lookup, key = self.lookup(details["tax_id"]), AESGCM.generate_key(256)
        parts = (
            _encrypt(key, json.dumps({name: details[name] for name in names}).encode(), part.encode())
            for part, names in PARTS.items()
        )
        return Encrypted(lookup, _encrypt(self._wrapping, key, lookup), *parts)

    def decrypted(self, stored: StoredParty) -> dict[str, str]:
        """What is erased, blocked or purged is empty."""
        details = dict.fromkeys(FIELDS, "")
        if not stored.wrapped_key:
            return details
        try:
            key = _decrypt(self._wrapping, stored.wrapped_key, stored.lookup or b"")
            for part, content in (("identity", stored.identity), ("contact", stored.contact)):
                if content:
                    details |= json.loads(_decrypt(key, content, part.encode()))
        except (InvalidTag, ValueError):
            raise Refused(
                "The record of party {party} is damaged. Restore it from a backup.", party=stored.party
            ) from None
        return details


def _encrypt(key: bytes, content: bytes, label: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, content, label)


def _decrypt(key: bytes, content: bytes, label: bytes) -> bytes:
    return AESGCM(key).decrypt(content[:NONCE_BYTES], content[NONCE_BYTES:], label)
