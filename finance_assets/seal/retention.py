"""The objects that the books refer to, and their locks."""

from finance_assets.core.books import Books
from finance_assets.core.entity_register import all_entities
from finance_assets.stores.bucket import Stored
from finance_assets.stores.postgres import Postgres


def recorded_objects(pg: Postgres) -> list[Stored]:
    """Those of entities' and groups' archives, of generated vouchers and of bank statements."""
    return pg.records(Stored, "seal/retention/recorded_objects")


def lock_again(books: Books) -> list[str]:
    """For a copy of the bucket, since copying drops an object's lock. Returns the keys that it lacks."""
    books.bucket.require_object_lock()
    recorded, missing = recorded_objects(books.pg), []
    for stored in recorded:
        if found := books.bucket.find(stored):
            books.bucket.lock(found.key, found.version_id)
        else:
            missing.append(stored.key)
    for entity in all_entities(books):
        books.bucket.lock_all(f"{entity.entity_id}/backups/")
    books.pg.log("archive locked", bucket=books.bucket.name, objects=len(recorded), missing=len(missing))
    return missing
