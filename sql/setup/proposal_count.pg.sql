SELECT count(*) AS waiting FROM proposals WHERE status = 'WAITING'
