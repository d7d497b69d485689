-- name foreign_holdings: clickhouse
SELECT account, currency, max(own != 0) AS is_held
FROM (
    SELECT account, currency, sum(amount_minor) AS own, sum(debit_lcy_minor - credit_lcy_minor) AS local
    FROM ${positions}
    WHERE currency != {functional:String} AND account IN {accounts:Array(String)}
    GROUP BY account, currency, counterparty_id
    HAVING own != 0 OR local != 0
)
GROUP BY account, currency
ORDER BY account, currency

-- name scheduled: postgres
SELECT coalesce(bool_or(kind <> 'income_tax'), false) AS monthly, coalesce(bool_or(kind = 'income_tax'), false) AS tax
FROM schedules WHERE entity_id = %(entity)s AND first_period <= %(period)s
