"""The replica's table in the form that PeerDB generates for Postgres's `transactions`, and its resync."""

MONTHLY = "PARTITION BY (toYYYYMM(accounting_date)) SETTINGS allow_nullable_key=1"
VERSIONED = "ReplacingMergeTree(`_peerdb_version`)"
SOFT_DELETING = "ReplacingMergeTree(`_peerdb_version`, `_peerdb_is_deleted`)"
TYPES = {
    "uuid": "UUID",
    "bigint": "Int64",
    "text": "String",
    "character": "String",
    "date": "Date32",
    "timestamp with time zone": "DateTime64(6)",
}


def create_resync_table(ledger, partitioning, engine=VERSIONED, excluded=("digest",)):
    """Its columns come from Postgres's catalogue, as PeerDB's do."""
    source = ledger.sql(
        "SELECT column_name, data_type FROM information_schema.columns "
        "WHERE table_schema = 'public' AND table_name = 'transactions' ORDER BY ordinal_position"
    )
    columns = "".join(f"`{name}` {TYPES[kind]}, " for name, kind in source if name not in excluded)
    ledger.clickhouse(
        f"CREATE OR REPLACE TABLE finance.`transactions_resync` ({columns}"
        "`_peerdb_synced_at` DateTime64(9) DEFAULT now64(), `_peerdb_is_deleted` UInt8, `_peerdb_version` UInt64) "
        f"ENGINE = {engine} PRIMARY KEY (`tx_id`) ORDER BY (`tx_id`) {partitioning}"
    )


def resync(ledger, partitioning, **options):
    """A snapshot at version 0, which no view sees, takes the table's place."""
    create_resync_table(ledger, partitioning, **options)
    for (period,) in ledger.sql("SELECT DISTINCT period_of(accounting_date) FROM transactions"):
        rows = ledger.books.pg.copy_out("stores/replica/copy_month", period=period)
        ledger.books.clickhouse.load_csv("finance.transactions_resync", rows)
    ledger.clickhouse("EXCHANGE TABLES finance.`transactions` and finance.`transactions_resync`")
    ledger.clickhouse("DROP TABLE IF EXISTS finance.`transactions_resync` SETTINGS max_table_size_to_drop=0")
