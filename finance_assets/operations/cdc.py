"""Copies the changes of `transactions` from Postgres to ClickHouse, at least once, in PeerDB's shape."""

import logging
import os
import select
import sys
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

import psycopg
import psycopg2
import pyarrow as pa
from clickhouse_connect.driver.exceptions import Error as ClickHouseError
from psycopg import sql
from psycopg2.extensions import parse_dsn
from psycopg2.extras import LogicalReplicationConnection, ReplicationCursor

from finance_assets.errors import Refused
from finance_assets.operations import pgoutput
from finance_assets.operations.slots import all_slots
from finance_assets.stores import replica
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres, connect, secured

PUBLICATION = "finance_cdc"
FAILOVER_SLOTS_SINCE = 17_00_00
BATCH_BYTES = 24 << 20
INSERT_GAP_S = 0.5  # a trickle shares a part; the first change after a pause does not wait
BUSY_COMMITS = (
    200  # after an insert of so many, the gap is longer: each costs ClickHouse as much as 50 entries
)
BUSY_GAP_S = 1.0
NAP_S = 0.01  # lets messages gather, and bounds the wake-ups that other databases' writes cause
RETRY_S = 0.5
VISIBLE_WITHIN_S = 30
LONGEST_PAUSE_S = 30
OUTAGES = (psycopg2.Error, psycopg.OperationalError, ClickHouseError, Refused)
POSTGRES_URLS = ("FINANCE_CDC_URL", "FINANCE_POSTGRES_URL")

log = logging.getLogger("cdc")


class Reader:
    def __init__(self, cursor: ReplicationCursor, pg: Postgres, clickhouse: ClickHouse) -> None:
        self.cursor, self.pg, self.clickhouse = cursor, pg, clickhouse
        self.types = dict(pgoutput.BUILT_IN_TYPES)
        self.relations: dict[int, pgoutput.Relation] = {}
        self.batch = pgoutput.Batch()
        self.in_transaction, self.xid = False, 0
        # Every transaction that ends by the first has arrived whole; the others follow it.
        self.received_lsn = self.sent_lsn = self.confirmed_lsn = 0
        self.inserter = ThreadPoolExecutor(1)
        self.inserts: list[Future[None]] = []
        self.next_insert_at, self.commits = 0.0, 0

    def run(self) -> None:
        options = {"proto_version": "1", "publication_names": PUBLICATION, "binary": "true"}
        self.cursor.start_replication(replica.SLOT, options=options)
        log.info("Streaming.")
        while True:
            self.receive()
            if len(self.batch.data) >= BATCH_BYTES:
                self.send()
                continue
            if not self.in_transaction:
                # The server reports how far it has read whenever it has nothing to send.
                self.received_lsn = max(self.received_lsn, self.cursor.wal_end)
                if not self.batch.data or time.monotonic() >= self.next_insert_at:
                    self.deliver()
            time.sleep(NAP_S)
            if self.in_transaction or not self.batch.data:
                select.select([self.cursor], [], [], 5)

    def receive(self) -> None:
        """Take what has arrived, until the batch is full."""
        read = self.cursor.read_message
        while len(self.batch.data) < BATCH_BYTES and (message := read()):
            data = message.payload
            if data[0] == pgoutput.INSERT:
                self.batch.add(data, message.data_start)
            else:
                self.interpret(data, message.data_start)

    def interpret(self, data: bytes, lsn: int) -> None:
        match data[0]:
            case pgoutput.BEGIN:
                self.in_transaction, self.xid = True, int.from_bytes(data[-4:])
            case pgoutput.COMMIT:
                self.in_transaction, self.received_lsn = False, lsn
                self.commits += 1
            case pgoutput.UPDATE:
                relation = self.relations[int.from_bytes(data[1:5])]
                for row in pgoutput.split_update(data, relation, self.look_up):
                    self.batch.add(row, lsn)
            case pgoutput.DELETE:
                self.batch.add(data, lsn)
            case pgoutput.TYPE:
                self.types.update([pgoutput.read_type(data)])
            case pgoutput.RELATION:
                oid, relation = pgoutput.read_relation(data, self.types)
                if self.relations.get(oid, relation) != relation:
                    self.deliver()
                self.relations[oid] = relation
            case pgoutput.TRUNCATE:
                log.warning("`transactions` was truncated. As under PeerDB, the replica keeps its rows.")

    def look_up(self, column: pgoutput.Column, key: Mapping[pgoutput.Column, bytes]) -> bytes | None:
        """If the value has changed since, that change is still to come, with a higher version."""
        # A commit is streamed a moment before other sessions can see it.
        deadline = time.monotonic() + VISIBLE_WITHIN_S
        while self.pg.rows("operations/cdc/still_committing", xid=self.xid) and time.monotonic() < deadline:
            time.sleep(NAP_S)
        query = sql.SQL("SELECT {} FROM transactions WHERE tx_id = encode(%s, 'hex')::uuid")
        row = self.pg.execute(query.format(sql.Identifier(column.name)), list(key.values())).fetchone()
        return row[0].encode() if row and row[0] is not None else None

    def deliver(self) -> None:
        self.send()
        self.confirm()

    def send(self) -> None:
        """Hand the batch to another thread, so that the next one is read while this one is inserted."""
        tables, self.batch = list(self.batch.tables(self.relations)), pgoutput.Batch()
        self.confirm()
        self.inserts = [self.inserter.submit(self.insert, table) for table in tables]
        self.sent_lsn = self.received_lsn

    def confirm(self) -> None:
        """Wait for what was sent to be inserted, and only then let Postgres forget it."""
        if self.inserts:
            while self.inserts:
                self.inserts.pop().result()
            gap_s = BUSY_GAP_S if self.commits >= BUSY_COMMITS else INSERT_GAP_S
            self.next_insert_at, self.commits = time.monotonic() + gap_s, 0
        if self.sent_lsn > self.confirmed_lsn:
            self.cursor.send_feedback(write_lsn=self.sent_lsn, flush_lsn=self.sent_lsn, force=True)
            self.confirmed_lsn = self.sent_lsn

    def insert(self, table: pa.Table) -> None:
        stream = [memoryview(piece.serialize()) for piece in (table.schema, *table.to_batches())]
        told = False
        while True:
            try:
                with replica.writing(self.pg):
                    self.clickhouse.client.raw_insert(
                        "finance.transactions", table.column_names, iter(stream), fmt="ArrowStream"
                    )
                return
            except ClickHouseError as error:
                if not told:
                    log.warning(
                        "ClickHouse did not take %d rows. Trying until it does: %s", len(table), error
                    )
                told = True
                time.sleep(RETRY_S)


def prepare_slot(cursor: ReplicationCursor, pg: Postgres, clickhouse: ClickHouse) -> None:
    """A new slot holds no earlier change, so the table is copied afresh before it is read."""
    slots = {each.slot: each for each in all_slots(pg)}
    slot = slots.get(replica.SLOT)
    is_second = slots and not slot and not pg.rows("operations/cdc/copies_owed")
    if is_second and clickhouse.rows("stores/replica/count", {"table": "finance.transactions"})[0].row_count:
        raise Refused(
            f"Another CDC seems to fill the replica, through the slot {min(slots)}, and two cannot share it. "
            "To change to this one, stop the other and empty finance.transactions in ClickHouse."
        )
    if not slot or slot.lost:
        pg.run("operations/cdc/owe_copy")
        if slot:
            log.warning("Postgres invalidated the slot: changes were lost. Dropping it.")
            cursor.drop_replication_slot(replica.SLOT)
        log.info("There is no slot %s. Creating it.", replica.SLOT)
        cursor.create_replication_slot(replica.SLOT, output_plugin="pgoutput")
    is_free = not (slot and slot.active)  # or the statement would silently wait for the other reader
    if is_free and cursor.connection.server_version >= FAILOVER_SLOTS_SINCE:
        # A standby that synchronises slots then keeps this one, and its promotion needs no new copy.
        cursor.execute(f"ALTER_REPLICATION_SLOT {replica.SLOT} (FAILOVER true)")
    if owed := pg.rows("operations/cdc/copies_owed"):
        log.info("Copying `transactions` afresh.")
        for period in replica.recopy_all(pg, clickhouse):
            log.warning(
                "Postgres is behind the replica in %d-%02d, so that month was not copied. "
                "`finance rebuild` saves what Postgres lacks, and then copies it.",
                *divmod(period, 100),
            )
        pg.run("operations/cdc/settle_copies", made=[row.owed_since for row in owed])


def replicate() -> None:
    # Without a time-out, the server waits while ClickHouse is down. It also sends no keepalive within a
    # transaction, which psycopg2 could answer by confirming rows that are still in our batch. So it is
    # TCP that tells each end when the other has vanished, and frees the slot.
    stream = psycopg2.connect(
        secured(os.environ["FINANCE_CDC_URL"]),
        connection_factory=LogicalReplicationConnection,
        options="-c wal_sender_timeout=0 -c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10",
        keepalives_idle=30,
        keepalives_interval=10,
        connect_timeout=10,
    )
    clickhouse = ClickHouse(os.environ["FINANCE_CLICKHOUSE_URL"], os.environ.get("FINANCE_CA_FILE") or None)
    with closing(stream), connect(os.environ["FINANCE_POSTGRES_URL"]) as pg:
        cursor = stream.cursor()
        prepare_slot(cursor, pg, clickhouse)
        Reader(cursor, pg, clickhouse).run()


def keep_replicating() -> None:
    """Where no supervisor starts another reader."""
    _require_urls()
    _start_log()
    pause_s = RETRY_S
    while True:
        started = time.monotonic()
        try:
            replicate()
        except OUTAGES as error:
            has_worked = time.monotonic() - started > LONGEST_PAUSE_S
            pause_s = RETRY_S if has_worked else min(2 * pause_s, LONGEST_PAUSE_S)
            log.warning("Trying again in %g s: %s", pause_s, " ".join(str(error).split()))
        time.sleep(pause_s)


def _require_urls() -> None:
    if missing := [name for name in (*POSTGRES_URLS, "FINANCE_CLICKHOUSE_URL") if not os.environ.get(name)]:
        raise Refused(f"Set {', '.join(missing)}. The embedded stack runs its own CDC, and needs no other.")
    for name in POSTGRES_URLS:
        try:
            parse_dsn(os.environ[name])
        except psycopg2.ProgrammingError:
            # libpq's message would quote the URL, password included.
            raise Refused(f"{name} is not valid. It reads postgresql://user:password@host:port/db.") from None


def _start_log() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    for noisy in ("clickhouse_connect", "urllib3"):
        logging.getLogger(noisy).setLevel(logging.ERROR)


def main() -> None:
    _start_log()
    try:
        replicate()
    except OUTAGES as error:
        # The supervisor starts another reader, which resumes from what this one confirmed.
        log.error("Stopping: %s", " ".join(str(error).split()))
        sys.exit(1)


if __name__ == "__main__":
    sys.modules["pandas"] = None  # type: ignore[assignment]  # Arrow would load it, for 50 MB and no use
    main()
