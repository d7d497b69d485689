SELECT upper(payout) AS payout_key, id, toYYYYMM(day) AS month, any(payout) AS name, sum(toInt128(amount_minor)) AS total_minor,
       min(day) AS first_day, max(day) AS last_day
FROM ${items} WHERE ${bank/is_free} AND kind = 'fee' AND ${bank/item_id} NOT IN {without:Array(String)}
GROUP BY payout_key, id, month ORDER BY first_day, payout_key, id
