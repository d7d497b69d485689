-- name entities_parties: postgres
SELECT party FROM entities WHERE party IS NOT NULL ORDER BY party

-- name of_entities: clickhouse
-- The columns of a pair that only a payment which names an entity has.
if(has({parties:Array(Int64)}, party_debited), party_debited, 0) AS debit_party,
if(has({parties:Array(Int64)}, party_credited), party_credited, 0) AS credit_party,
if(debit_party != 0 OR credit_party != 0, toDayOfMonth(accounting_date), 0) AS day,
if(debit_party != 0 OR credit_party != 0, cost_center, '') AS centre
