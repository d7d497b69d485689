-- name entities_parties: postgres
SELECT party FROM entities WHERE party IS NOT NULL ORDER BY party

-- name sides: clickhouse
-- Of the lines of a payment, or of payments of one pair.
anyIf(account, line_no = 1) AS debit_account, anyIf(counterparty_id, line_no = 1) AS party_debited,
anyIf(account, line_no = 2) AS credit_account, anyIf(counterparty_id, line_no = 2) AS party_credited

-- name of_entities: clickhouse
-- The columns of a pair that only a payment which names an entity has.
if(has({parties:Array(Int64)}, party_debited), party_debited, 0) AS debit_party,
if(has({parties:Array(Int64)}, party_credited), party_credited, 0) AS credit_party,
if(debit_party != 0 OR credit_party != 0, toDayOfMonth(dated), 0) AS day,
if(debit_party != 0 OR credit_party != 0, booked_to, '') AS centre
