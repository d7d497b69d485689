SELECT entity_id AS entity, accounting_date AS date, currency,
       sum(toInt128(debit_minor - credit_minor)) AS gap_minor,
       sum(toInt128(debit_lcy_minor - credit_lcy_minor)) AS gap_lcy_minor
FROM finance.journal_entries FINAL
WHERE ${journal/in_section}
GROUP BY entity, date, currency
HAVING gap_minor != 0 OR gap_lcy_minor != 0
ORDER BY date
