SELECT * EXCEPT ('^_peerdb') FROM (${restore/replicated}) WHERE intDiv(recorded_us, 60000000) IN {minutes:Array(Int64)}
ORDER BY recorded_us, tx_id
