"""A ledger that was kept before the product came: its tables, its application and its CDC."""

import uuid

import psycopg

from finance_assets.operations import pgoutput

SLOT, PUBLICATION, APPLICATION = "peerflow_slot_books", "their_pipe", "checkout"
POSTGRES = f"""
CREATE TABLE currencies (code char(3) PRIMARY KEY, numeric_code int2 NOT NULL, minor_units int2 NOT NULL);
CREATE TABLE accounts (id int8 PRIMARY KEY, available_balance_minor int8 NOT NULL);
CREATE TABLE chart_of_accounts (account int8 PRIMARY KEY, parent_account int8, account_name text);
CREATE TABLE journal_vouchers (
    tx_id uuid PRIMARY KEY, voucher_no int8 GENERATED ALWAYS AS IDENTITY UNIQUE, period int4, kind text,
    description text, prepared_by text, approved_by text, approved_at timestamptz);
CREATE TABLE accounting_periods (
    entity_id text, period int4, status text NOT NULL, closed_by text, closed_at timestamptz,
    PRIMARY KEY (entity_id, period));
CREATE TABLE transactions (
    tx_id uuid NOT NULL, idempotency_key uuid NOT NULL, entity_id text NOT NULL, channel text NOT NULL,
    tx_type text NOT NULL, event_ts timestamptz NOT NULL DEFAULT now(), accounting_date date NOT NULL,
    account_id int8 NOT NULL, debit_account int8 NOT NULL, credit_account int8 NOT NULL,
    cost_center text NOT NULL, counterparty_id int8 NOT NULL, currency char(3) NOT NULL,
    amount_minor int8 NOT NULL, amount_lcy_minor int8 NOT NULL, status text NOT NULL,
    PRIMARY KEY (tx_id), UNIQUE (idempotency_key), FOREIGN KEY (account_id) REFERENCES accounts,
    CHECK (least(amount_minor, amount_lcy_minor) >= 1), CHECK (status ~ '^(PENDING|CONFIRMED|REJECTED)$'));

CREATE FUNCTION guard_transactions() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE month int4 := extract(year FROM NEW.accounting_date) * 100 + extract(month FROM NEW.accounting_date);
BEGIN
    ASSERT TG_OP = 'INSERT' OR OLD.status = 'PENDING', 'settled';
    ASSERT TG_OP = 'DELETE' OR NEW.status = 'REJECTED' OR (NEW.entity_id, month, 'OPEN') IN (
        SELECT entity_id, period, status FROM accounting_periods), 'month is shut';
    RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER transactions_guard BEFORE INSERT OR UPDATE OR DELETE ON transactions
    FOR EACH ROW EXECUTE FUNCTION guard_transactions();

GRANT SELECT, INSERT, UPDATE, DELETE ON transactions, accounts TO {APPLICATION};
GRANT SELECT ON accounting_periods, currencies TO {APPLICATION};
CREATE PUBLICATION {PUBLICATION} FOR TABLE transactions, accounting_periods, journal_vouchers;

INSERT INTO currencies VALUES ('USD', 840, 2), ('COP', 170, 2), ('ISK', 352, 2);
INSERT INTO accounts VALUES (1, 1000000);
INSERT INTO journal_vouchers (tx_id, period, kind) VALUES (gen_random_uuid(), 202411, 'ADJUSTMENT');
INSERT INTO accounting_periods
SELECT entity, period, 'OPEN'
FROM unnest('{{CO01,CO02}}'::text[]) entity, unnest('{{202411,202412,202501}}'::int4[]) period;
"""
CLICKHOUSE = """
CREATE DATABASE finance;
CREATE TABLE finance.transactions (
    tx_id UUID, idempotency_key UUID, entity_id String, channel String, tx_type String, event_ts DateTime64(6),
    accounting_date Date, account_id Int64, debit_account Int64, credit_account Int64, cost_center String,
    counterparty_id Int64, currency String, amount_minor Int64, amount_lcy_minor Int64, status String,
    _peerdb_synced_at DateTime64(9) DEFAULT now64(), _peerdb_is_deleted Int8, _peerdb_version Int64
) ENGINE = ReplacingMergeTree(`_peerdb_version`) PRIMARY KEY (`tx_id`) ORDER BY (`tx_id`)
PARTITION BY (toYYYYMM(accounting_date)) SETTINGS allow_nullable_key=1;
CREATE TABLE finance.journal_entries (
    tx_id UUID, line_no UInt32, accounting_date Date, account Int64, debit_lcy_minor Int64, source String
) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(accounting_date) ORDER BY (tx_id, line_no);
CREATE TABLE finance.daily_balances (accounting_date Date, account Int64, debit_lcy_minor Int64)
ENGINE = SummingMergeTree PARTITION BY toYYYYMM(accounting_date) ORDER BY (account, accounting_date);
CREATE TABLE finance.monthly_kpis (month Date, payments UInt64) ENGINE = SummingMergeTree ORDER BY month;
CREATE MATERIALIZED VIEW finance.mv_journal_entries TO finance.journal_entries AS
SELECT tx_id, arrayJoin([1, 2]) AS line_no, accounting_date, [debit_account, credit_account][line_no] AS account,
       amount_lcy_minor * (line_no = 1) AS debit_lcy_minor, 'OPERATION' AS source
FROM finance.transactions WHERE status = 'CONFIRMED';
CREATE MATERIALIZED VIEW finance.mv_daily_balances TO finance.daily_balances AS
SELECT accounting_date, account, debit_lcy_minor FROM finance.journal_entries;
CREATE MATERIALIZED VIEW finance.mv_monthly_kpis TO finance.monthly_kpis AS
SELECT toStartOfMonth(accounting_date) AS month, 1 AS payments FROM finance.transactions;
CREATE MATERIALIZED VIEW finance.preliminary_trial_balance REFRESH EVERY 1 HOUR ENGINE = MergeTree ORDER BY account AS
SELECT account, sum(debit_lcy_minor) AS debits FROM finance.daily_balances GROUP BY account;
CREATE DICTIONARY finance.currency_dict (code String, minor_units UInt8) PRIMARY KEY code
SOURCE(NULL()) LIFETIME(0) LAYOUT(COMPLEX_KEY_HASHED())
"""


class ExistingLedger:
    """Replaces whatever the two databases hold."""

    def __init__(self, admin, clickhouse, application_url):
        self.admin, self.clickhouse, self.application_url = admin, clickhouse, application_url
        admin.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
        admin.execute(f"DROP PUBLICATION IF EXISTS finance_cdc, {PUBLICATION}")
        admin.execute("DROP SCHEMA IF EXISTS public, before_adoption CASCADE")
        admin.execute("CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC")
        admin.execute(POSTGRES)
        admin.execute("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", [SLOT])
        for statement in ["DROP DATABASE finance SYNC", *CLICKHOUSE.split(";")]:
            clickhouse.command(statement)

    def connect(self):
        return psycopg.connect(self.application_url)

    def debit(self, number, day, amount=10000, connection=None, **differing):
        """As the application does it: under the lock of the customer's balance."""
        row = {
            **{"tx_id": uuid.UUID(int=number), "idempotency_key": uuid.uuid4(), "entity_id": "CO01"},
            **{"channel": "API", "tx_type": "PAYMENT", "accounting_date": day, "account_id": 1},
            **{"debit_account": 1110, "credit_account": 4135, "cost_center": "CC1", "counterparty_id": 7},
            **{"currency": "COP", "amount_minor": amount, "amount_lcy_minor": amount, "status": "CONFIRMED"},
            **differing,
        }
        if connection is None:
            with self.connect() as own:
                return self.debit(number, day, amount, own, **differing)
        connection.execute("SELECT FROM accounts WHERE id = 1 FOR UPDATE")
        places = ", ".join(["%s"] * len(row))
        connection.execute(f"INSERT INTO transactions ({', '.join(row)}) VALUES ({places})", [*row.values()])
        connection.execute(
            "UPDATE accounts SET available_balance_minor = available_balance_minor - %s", [amount]
        )

    def deliver(self):
        """Read the ledger's own slot into its own table, as an outside CDC does. Returns how many rows came."""
        changes = self.admin.execute(
            "SELECT (lsn - '0/0')::bigint, data FROM pg_logical_slot_get_binary_changes("
            "%s, NULL, NULL, 'proto_version', '1', 'publication_names', %s, 'binary', 'true')",
            [SLOT, PUBLICATION],
        ).fetchall()
        layouts, delivered = {}, 0
        for lsn, message in changes:
            oid = int.from_bytes(message[1:5])
            if message[0] == pgoutput.RELATION and b"\0transactions\0" in message:
                layouts[oid] = pgoutput.read_relation(message, pgoutput.BUILT_IN_TYPES)[1]
            elif message[0] in (pgoutput.INSERT, pgoutput.UPDATE, pgoutput.DELETE) and oid in layouts:
                is_update, batch = message[0] == pgoutput.UPDATE, pgoutput.Batch()
                batch.add(
                    next(pgoutput.split_update(message, layouts[oid], None)) if is_update else message, lsn
                )
                self.clickhouse.insert_arrow("finance.transactions", next(batch.tables(layouts)))
                delivered += 1
        return delivered
