SELECT ${bank/item_id} AS item, day, if(payout = '', reference, payout) AS name, reference, -amount_minor AS paid_minor
FROM (${bank/live_lines}) WHERE kind = 'payout' AND amount_minor != 0 ORDER BY day, id, line_no
