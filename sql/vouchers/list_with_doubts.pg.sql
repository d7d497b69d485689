-- Doubts are found for all at once: equal entries would otherwise be compared again for each batch.
-- A full join is never planned as a loop in a loop, however stale the statistics.
WITH listed AS (SELECT *, row_number() OVER () AS place FROM (${vouchers/list}) AS in_order)
SELECT listed.*, found.doubts FROM listed FULL JOIN doubts_of(ARRAY(SELECT id FROM listed)) AS found ON tx_id = id
ORDER BY place
