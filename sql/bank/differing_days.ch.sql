SELECT day FROM (${bank/pool}) WHERE NOT ${bank/is_decided} GROUP BY day HAVING ${bank/fingerprint} != 0
