-- One scan, by the rules that need no chart. No entity has named its functional currency yet, so that is
-- taken to be one in which most rows have equal amounts.
WITH alike AS (
    SELECT entity_id, currency, amount_minor <> amount_lcy_minor AS amounts_differ, CASE
               ${payments/row_rules}
               WHEN accounting_date NOT BETWEEN '1971-01-01' AND current_date + interval '1 year'
                   THEN 'it is dated before 1971 or more than a year ahead'
           END AS fault, count(*) AS row_count, min(tx_id::text COLLATE "C") AS example
    FROM transactions, (SELECT NULL::bigint, NULL::text) AS added (credit_counterparty_id, reference)
    GROUP BY 1, 2, 3, 4
), judged AS (
    SELECT entity_id, row_count, example, coalesce(fault, CASE
        WHEN amounts_differ AND 2 * sum(row_count) FILTER (WHERE NOT amounts_differ) OVER w > sum(row_count) OVER w
            THEN 'its two amounts differ, though ' || currency || ' seems to be the functional currency'
    END) AS fault
    FROM alike WINDOW w AS (PARTITION BY entity_id, currency)
)
SELECT entity_id, fault, sum(row_count) AS row_count, min(example) AS example
FROM judged WHERE fault IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2
