-- Of these days, those with payments whose sides are in two currencies, and on which each payment balances:
-- in the functional currency, and in its own where it has only one. In the table's own order, so that it streams.
SELECT accounting_date AS date
FROM (
    SELECT accounting_date, min(currency) != max(currency) AS is_converted,
           sum(debit_lcy_minor - credit_lcy_minor) = 0 AND (is_converted OR sum(debit_minor - credit_minor) = 0) AS balances
    FROM finance.journal_entries FINAL
    WHERE ${journal/in_section} AND accounting_date IN {days:Array(Date)}
    GROUP BY accounting_date, event_ts, tx_id
)
GROUP BY date
HAVING max(is_converted) AND min(balances)
SETTINGS optimize_aggregation_in_order = 1
