SELECT account, counterparty_id AS party, currency, sumIf(own, is_cached) AS cached_minor,
       sumIf(own, NOT is_cached) AS lines_minor, sum(held_gap) AS held_gap_minor
FROM (
    SELECT account, counterparty_id, currency, amount_minor AS own, debit_lcy_minor AS held_gap, true AS is_cached FROM ${cached}
    UNION ALL
    SELECT account, counterparty_id, currency, amount_minor, 0, false FROM finance.positions
    WHERE entity_id = {entity:String} AND account IN {accounts:Array(String)}
      AND (source != 'OPENING' OR period = {first_period:UInt32})
)
GROUP BY account, currency, party
HAVING max(is_cached) AND (cached_minor != lines_minor OR held_gap_minor != 0)
ORDER BY account, party LIMIT 50
