-- In the table's own order, so that it streams. Copies that differ in date or instant fall to 1c or 1d.
SELECT tx_id, line_no, 'its copies disagree' AS fault
FROM finance.journal_entries
WHERE ${journal/in_section}
GROUP BY accounting_date, event_ts, tx_id, line_no
HAVING min(${journal/line_hash}) != max(${journal/line_hash})
LIMIT 50
SETTINGS optimize_aggregation_in_order = 1
