"""Imports the statements that wait in the inbox."""

import tempfile
from pathlib import Path

from finance_assets import notices
from finance_assets.core.books import Books
from finance_assets.core.chart import is_liability
from finance_assets.core.entity_register import entity_named
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.saved_layouts import saved_layouts
from finance_assets.intake.statements import read_statements
from finance_assets.messages import verbatim
from finance_assets.reconcile import statements
from finance_assets.stores.inbox import Dropped, Inbox
from finance_assets.stores.outages import explain

LARGEST_FILE_GB = 4


def import_dropped(books: Books) -> tuple[Table, Table]:
    """The files that were imported, and those that were refused."""
    inbox = Inbox(books.bucket)
    imported: Table = []
    with books.pg.lock("inbox"):
        waiting = inbox.waiting()
        while True:  # a statement may have been refused for want of one that came after it
            refused = {}
            for dropped in waiting:
                try:
                    with notices.collected() as warnings:
                        new = _import(books, inbox, dropped)
                    imported.append(
                        {"file": dropped.key, "new lines": new, "warnings": "; ".join(map(str, warnings))}
                    )
                    inbox.file_away(dropped)
                except Exception as error:
                    if explain(error) and not isinstance(error, Refused):
                        raise  # a server's fault, not the file's
                    refused[dropped] = str(explain(error) or f"It could not be read ({error!r}).")
            if len(refused) == len(waiting):
                break
            waiting = list(refused)
        for dropped, cause in refused.items():
            inbox.file_away(dropped, cause)
    return imported, [{"file": dropped.key, "cause": cause} for dropped, cause in refused.items()]


def _import(books: Books, inbox: Inbox, dropped: Dropped) -> int:
    parts = dropped.key.split("/")
    if len(parts) < 3 or any(part in ("", ".", "..") or len(part.encode()) > 255 for part in parts):
        raise Refused("Drop a statement as ENTITY/ACCOUNT/FILE, such as CO01/111005/january.xml.")
    if dropped.size > LARGEST_FILE_GB << 30:
        raise Refused("It is larger than {most} GB. Split it.", most=LARGEST_FILE_GB)
    entity, account = entity_named(books, parts[0]), parts[1]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, *parts[-2:])  # its folder's name may be its date
        path.parent.mkdir()
        inbox.download(dropped, path)
        try:
            options = ReadOptions(
                saved=saved_layouts(books.pg),
                account=f"{entity.entity_id.upper()}/{account}",
                is_liability=is_liability(books, entity, account),
            )
            chosen = statements.choose(books, entity, account, read_statements(path, options), path)
            return sum(
                each.new for each in statements.import_statements(books, entity, account, chosen, path)
            )
        except Refused as refusal:
            # Whoever dropped the file knows it by its key, and not by the path of our copy.
            raise Refused(verbatim(str(refusal).replace(str(path), dropped.key))) from None
