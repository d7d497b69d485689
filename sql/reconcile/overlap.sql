-- name label_by_words: clickhouse
if(reference = '' AND day IN {worded_days:Array(Date)}
       AND min(match(description, '[\\pL\\pN]')) OVER (PARTITION BY day, amount_minor - fee_minor, reference),
   concat('\n', replaceRegexpAll(upperUTF8(normalizeUTF8NFKD(description)), '[^\\pL\\pN]', '')), reference)

-- name overlap: clickhouse
-- By day, what a statement has that is not known yet, and what is known that it lacks. A day is echoed when, but
-- for their labels, the one set is within the other, and retold when some of those labels differ.
WITH by_label AS (
    SELECT day, net_minor, label, countIf(is_given) AS given, countIf(NOT is_given) AS known
    FROM (${reconcile/statements/compared_lines}) GROUP BY day, net_minor, label
),
by_amount AS (
    SELECT day, net_minor, sum(greatest(given - known, 0)) AS new, sum(greatest(known - given, 0)) AS lacking,
           sum(least(given, known)) AS same, max(label = '' AND least(given, known) > 0) AS has_unnamed
    FROM by_label GROUP BY day, net_minor
)
SELECT day, sum(new * toInt128(net_minor)) AS new_minor, sum(lacking) AS lacking_count,
       sum(lacking * toInt128(net_minor)) AS lacking_minor,
       sum(least(new, lacking)) = least(sum(new), sum(lacking)) AS is_echoed,
       sum(least(new, lacking)) > 0 AND is_echoed AS is_retold,
       is_retold AND sum(new) = sum(lacking) AS is_retold_whole,
       groupArrayIf(2)(net_minor, same > 0 OR least(new, lacking) > 0) AS shared_amounts, max(has_unnamed) AS shares_unnamed
FROM by_amount GROUP BY day ORDER BY day
