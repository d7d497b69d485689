-- By day, what a statement has that is not known yet, and what is known that it lacks. A day is retold
-- when, but for their references, the one set is within the other.
SELECT day, sum(new * toInt128(amount_minor)) AS new_minor, sum(lacking) AS lacking_count,
       sum(lacking * toInt128(amount_minor)) AS lacking_minor,
       sum(least(new, lacking)) > 0 AND sum(least(new, lacking)) = least(sum(new), sum(lacking)) AS is_retold
FROM (
    SELECT day, amount_minor, sum(greatest(surplus, 0)) AS new, sum(greatest(-surplus, 0)) AS lacking
    FROM (
        SELECT day, amount_minor, sum(copies) AS surplus
        FROM (SELECT *, 1 AS copies FROM (${bank/given_lines}) UNION ALL SELECT *, -1 FROM (${bank/known_lines}))
        GROUP BY day, amount_minor, reference
    )
    GROUP BY day, amount_minor
)
GROUP BY day ORDER BY day
