-- A section's payments by pair of accounts (proof/pairs.py). Null: they are worked out when they are first needed.
ALTER TABLE sections ADD COLUMN pairs jsonb;
-- A scan now gives them too.
DELETE FROM replica_scans;

-- The vouchers that correct a finalised month, and their reversals, each with its entry's own name and date.
CREATE TABLE restatements (
    tx_id     uuid PRIMARY KEY,
    entity_id text NOT NULL,
    name      text NOT NULL,
    dated     date NOT NULL
);
CREATE INDEX ON restatements (entity_id, dated, name);

-- Their lines as they were written, in the columns that the voucher's may have otherwise.
CREATE TABLE restated_lines (
    tx_id        uuid NOT NULL,
    line_no      integer NOT NULL,
    account      text NOT NULL,
    currency     text NOT NULL,
    amount_minor bigint NOT NULL,
    PRIMARY KEY (tx_id, line_no)
);

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON restatements
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON restated_lines
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
GRANT SELECT ON restatements, restated_lines TO finance_reader;
SELECT limit_rows('restatements');
SELECT limit_rows('restated_lines', 'EXISTS (SELECT FROM restatements r WHERE r.tx_id = restated_lines.tx_id)');
