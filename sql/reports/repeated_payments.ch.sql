-- Each payment whose two lines are those of one recorded before it, but for the id. Few payments share both an
-- instant and an amount, so only those are read in full; a replayed line among them is dropped by FINAL.
SELECT * FROM (
    SELECT *, first_value(tx_id) OVER (PARTITION BY day, event_ts, sides ORDER BY recorded_us, toString(tx_id)) AS first_id
    FROM (
        SELECT accounting_date AS day, event_ts, tx_id, toUnixTimestamp64Micro(min(posted_at)) AS recorded_us,
               anyIf(l.counterparty_id, line_no = 1) AS party, anyIf(l.account, line_no = 1) AS account,
               sum(debit_lcy_minor) AS amount_minor,
               arraySort(groupArray((line_no, l.account, counterparty_id, cost_center, reference, currency,
                                     debit_minor + credit_minor, debit_lcy_minor))) AS sides
        FROM finance.journal_entries AS l FINAL
        WHERE entity_id = {entity:String} AND accounting_date BETWEEN {first_day:Date} AND {last_day:Date}
          AND source = 'OPERATION' AND ${journal/as_proved}
          AND (event_ts, debit_lcy_minor + credit_lcy_minor) IN (
              SELECT event_ts, debit_lcy_minor FROM finance.journal_entries
              WHERE entity_id = {entity:String} AND accounting_date BETWEEN {first_day:Date} AND {last_day:Date}
                AND source = 'OPERATION' AND line_no = 1
              GROUP BY event_ts, debit_lcy_minor HAVING count() > 1)
        GROUP BY day, event_ts, tx_id
    )
)
WHERE tx_id != first_id
