-- name line_structure: clickhouse
'tx_id UUID, line_no UInt32, entity_id String, accounting_date Date, event_ts DateTime64(6, \'UTC\'),
account String, cost_center String, counterparty_id Int64, currency String, debit_minor Int64, credit_minor Int64,
debit_lcy_minor Int64, credit_lcy_minor Int64, reference String, description String, source String'

-- name stored_lines: clickhouse
SELECT * FROM s3(${archive_file}, format = 'Parquet', structure = ${seal/verify/line_structure})

-- name proved_periods: postgres
SELECT period FROM accounting_periods p GROUP BY period
HAVING bool_and(status <> 'OPEN' AND EXISTS (
    SELECT FROM seals s WHERE (s.entity_id, s.period) = (p.entity_id, p.period) AND s.sealed_at > p.frozen_at))

-- name sealed_groups: postgres
SELECT DISTINCT group_id FROM group_seals ORDER BY group_id

-- name member_seals: postgres
SELECT seal_hash, content FROM seals JOIN archives USING (seal_hash) JOIN sealed_documents ON sha256 = seal_hash
WHERE seal_hash = ANY (%(hashes)s)
