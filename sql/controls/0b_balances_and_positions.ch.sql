SELECT source, account, cost_center, currency, sum(own) AS gap_minor, sum(debit) AS debit_gap_lcy_minor,
       sum(credit) AS credit_gap_lcy_minor
FROM (
    SELECT source, account, cost_center, currency,
           sum(debit_minor - credit_minor) AS own, sum(debit_lcy_minor) AS debit, sum(credit_lcy_minor) AS credit
    FROM finance.daily_balances WHERE ${controls/in_sections}
    GROUP BY source, account, cost_center, currency
    UNION ALL
    SELECT source, account, cost_center, currency, -sum(amount_minor), -sum(debit_lcy_minor), -sum(credit_lcy_minor)
    FROM finance.positions WHERE ${controls/in_sections}
    GROUP BY source, account, cost_center, currency
)
GROUP BY source, account, cost_center, currency
HAVING gap_minor != 0 OR debit_gap_lcy_minor != 0 OR credit_gap_lcy_minor != 0
LIMIT 50
