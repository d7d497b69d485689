-- All that a month has to match: its own lines on both sides, and what the month before left open.
-- The first month of statements takes the ledger from `since`, and any gap between the two openings.
-- `sought_minor` is what the other side is expected to have under the reference.
SELECT *, upper(trimBoth(reference)) AS ref, if(side = 'ledger', 1, -1) AS sign,
       if(${bank/is_folded}, amount_minor - fee_minor, amount_minor) AS sought_minor
FROM (
    SELECT toLowCardinality('ledger') AS side, tx_id AS id, line_no, accounting_date AS day,
           debit_minor - credit_minor AS amount_minor, reference, description,
           toLowCardinality('') AS kind, toLowCardinality('') AS payout, toInt64(0) AS fee_minor
    FROM finance.journal_entries ${final}
    WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) BETWEEN {since:UInt32} AND {period:UInt32}
      AND accounting_date >= {ledger_from:Date} AND account = {account:String} AND currency = {currency:String}
      AND (source IN ('OPERATION', 'ADJUSTMENT', 'SCHEDULED', 'TAX')
           OR source = 'OPENING' AND toYYYYMM(accounting_date) = {first_period:UInt32} AND reference != '')
      AND ${journal/as_proved}
    UNION ALL
    SELECT toLowCardinality('bank'), * FROM (${bank/month_lines})
    UNION ALL
    SELECT side, ${bank/item_columns}, toInt64(0) FROM finance.bank_items
    WHERE entity_id = {entity:String} AND period = {previous:UInt32} AND bank_id = {bank:String} AND rule = ''
    UNION ALL
    SELECT toLowCardinality('opening'), toUUID('00000000-0000-0000-0000-000000000000'), toUInt32(0), {start:Date},
           {gap_minor:Int64}, '', 'The bank opens with this much more than the ledger',
           toLowCardinality(''), toLowCardinality(''), toInt64(0)
)
WHERE amount_minor != 0
