SELECT concat_ws('|', channel, tx_type, cost_center) AS words, min(tx_id::text) AS example
FROM transactions WHERE concat_ws('|', channel, tx_type, cost_center) ~ %(suspect)s GROUP BY 1 ORDER BY 2
