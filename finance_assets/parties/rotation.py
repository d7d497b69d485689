"""Encrypts the whole register again under another master secret. The parties keep their numbers."""

from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.parties.party_keys import Keys, StoredParty
from finance_assets.stores.postgres import Postgres

PARTIES_AT_ONCE = 5000


def rotate(admin: Postgres, old: Keys, new: Keys) -> int | None:
    """In one transaction. Returns how many parties it encrypted; None if the register has the new secret already."""
    with admin.transaction():
        admin.run("parties/rotation/lock")
        current = admin.row("parties/rotation/fingerprint")
        if current and current.fingerprint == new.fingerprint:
            return None
        if current and current.fingerprint != old.fingerprint:
            raise Refused(
                "FINANCE_MASTER_SECRET is not the secret that the register of parties was encrypted with.",
                remedy=Remedy("Set that one."),
            )
        count = last = 0
        while parties := admin.records(
            StoredParty, "parties/rotation/parties_after", after=last, limit=PARTIES_AT_ONCE
        ):
            # Each party's own key is replaced too, since the old secret opens it in any older backup.
            encrypted = [new.encrypted(old.decrypted(each)) for each in parties]
            admin.run(
                "parties/rotation/save_parties",
                parties=[each.party for each in parties],
                lookups=[each.lookup for each in encrypted],
                keys=[each.wrapped_key for each in encrypted],
                identities=[each.identity for each in encrypted],
                contacts=[each.contact for each in encrypted],
            )
            count, last = count + len(parties), parties[-1].party
        admin.run("parties/rotation/save_fingerprint", fingerprint=new.fingerprint)
        admin.log("master secret rotated", party_count=count)
    return count
