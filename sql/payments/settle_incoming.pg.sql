UPDATE transactions t SET status = i.status
FROM pg_temp.incoming i
WHERE t.tx_id = i.tx_id AND i.status <> 'PENDING' AND t.status <> 'CONFIRMED' AND settled_status(t.tx_id) = 'PENDING'
