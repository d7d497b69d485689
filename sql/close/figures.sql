-- name account_totals: clickhouse reader
-- From the opening at `base` to the end of a range. Closing and opening vouchers between the two are
-- left out: the accounts that they empty start from zero, and the caller supplies what they transfer.
SELECT account, party,
       sumIf(debit - credit, part = 'opening') AS opening_minor,
       sumIf(debit, part = 'movement' OR part = 'closing' AND {after_closing:Bool}) AS debit_minor,
       sumIf(credit, part = 'movement' OR part = 'closing' AND {after_closing:Bool}) AS credit_minor,
       sumIf(debit - credit, part = 'closing') AS closed_minor,
       centre AS cost_center
FROM (
    SELECT account, party, centre, debit, credit,
           multiIf(source IN {closing_sources:Array(String)}, 'closing', source = 'OPENING' OR is_earlier, 'opening', 'movement') AS part
    FROM (
        SELECT account, ${party} AS party, ${centre} AS centre, source, period < {first:UInt32} AS is_earlier,
               sum(debit_lcy_minor) AS debit, sum(credit_lcy_minor) AS credit
        FROM ${table}
        WHERE entity_id = {entity:String} AND period BETWEEN {base:UInt32} AND {period:UInt32}
          AND (source != 'OPENING' OR period = {base:UInt32})
          AND ({base:UInt32} = {year_start:UInt32} OR period >= {year_start:UInt32}
               OR source NOT IN {closing_sources:Array(String)} AND account NOT IN {emptied:Array(String)})
          AND (empty({accounts:Array(String)}) OR account IN {accounts:Array(String)})
          AND ({party:Int64} = -1 OR party = {party:Int64})
          AND (empty({centres:Array(String)}) OR cost_center IN {centres:Array(String)})
        GROUP BY account, party, centre, source, is_earlier
    )
    UNION ALL
    SELECT transfer.1, toInt64(0), '', transfer.2, toInt128(0), 'opening'
    FROM (SELECT arrayJoin({transfers:Array(Tuple(String, Int128))}) AS transfer)
    WHERE (empty({accounts:Array(String)}) OR transfer.1 IN {accounts:Array(String)}) AND {party:Int64} <= 0
      AND (empty({centres:Array(String)}) OR has({centres:Array(String)}, ''))
)
GROUP BY account, party, centre
HAVING opening_minor != 0 OR debit_minor != 0 OR credit_minor != 0 OR closed_minor != 0
ORDER BY account, party, centre

-- name accounts_with_parties: clickhouse reader
SELECT account, count() AS positions FROM finance.positions
WHERE entity_id = {entity:String} AND period BETWEEN {base:UInt32} AND {period:UInt32} AND counterparty_id != 0
GROUP BY account
