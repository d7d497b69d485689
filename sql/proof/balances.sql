-- name in_sections: clickhouse
entity_id = {entity:String} AND (period, source) IN {sections:Array(Tuple(UInt32, String))}

-- name 0b_balances_and_positions: clickhouse
SELECT source, account, cost_center, currency, sum(own) AS gap_minor, sum(debit) AS debit_gap_lcy_minor,
       sum(credit) AS credit_gap_lcy_minor
FROM (
    SELECT source, account, cost_center, currency,
           sum(debit_minor) - sum(credit_minor) AS own, sum(debit_lcy_minor) AS debit, sum(credit_lcy_minor) AS credit
    FROM ${balances}
    GROUP BY source, account, cost_center, currency
    UNION ALL
    SELECT source, account, cost_center, currency, -sum(amount_minor), -sum(debit_lcy_minor), -sum(credit_lcy_minor)
    FROM ${positions}
    GROUP BY source, account, cost_center, currency
)
GROUP BY source, account, cost_center, currency
HAVING gap_minor != 0 OR debit_gap_lcy_minor != 0 OR credit_gap_lcy_minor != 0
LIMIT 50

-- name 1a_double_entry: clickhouse
-- A voucher may mix currencies, so it balances in the functional one only.
SELECT accounting_date AS date, source, if(source = 'OPERATION', '', toString(voucher_id)) AS voucher,
       if(source = 'OPERATION', b.currency, {functional:String}) AS currency,
       if(source = 'OPERATION', sum(debit_minor) - sum(credit_minor), toInt128(0)) AS gap_minor,
       sum(debit_lcy_minor) - sum(credit_lcy_minor) AS gap_lcy_minor
FROM ${balances} AS b
GROUP BY date, source, voucher, currency
HAVING gap_minor != 0 OR gap_lcy_minor != 0
LIMIT 500 BY source, date

-- name 1e_accounts_used: clickhouse
SELECT account, currency FROM ${balances} GROUP BY account, currency

-- name days_of_conversions: clickhouse
-- Of these days, those with payments whose sides are in two currencies, and on which each payment balances:
-- in the functional currency, and in its own where it has only one. In the table's own order, so that it streams.
SELECT accounting_date AS date
FROM (
    SELECT accounting_date, min(currency) != max(currency) AS is_converted,
           sum(debit_lcy_minor - credit_lcy_minor) = 0 AND (is_converted OR sum(debit_minor - credit_minor) = 0) AS balances
    FROM finance.journal_entries FINAL
    WHERE ${proof/digests/in_section} AND accounting_date IN {days:Array(Date)}
    GROUP BY accounting_date, event_ts, tx_id
)
GROUP BY date
HAVING max(is_converted) AND min(balances)
SETTINGS optimize_aggregation_in_order = 1
