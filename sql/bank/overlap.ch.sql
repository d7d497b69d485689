-- By day, what a statement has that is not known yet, and what is known that it lacks.
SELECT day, sum(greatest(surplus, 0) * toInt128(amount_minor)) AS new_minor,
       sum(greatest(-surplus, 0)) AS lacking_count, sum(greatest(-surplus, 0) * toInt128(amount_minor)) AS lacking_minor
FROM (
    SELECT day, amount_minor, sum(copies) AS surplus
    FROM (SELECT *, 1 AS copies FROM (${bank/given_lines}) UNION ALL SELECT *, -1 FROM (${bank/known_lines}))
    GROUP BY day, amount_minor, reference
)
GROUP BY day ORDER BY day
