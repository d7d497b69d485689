-- Lines of one amount form a cluster while each is within the window of the one before. They pair off in
-- order only where no choice is made: the sides are as many, or the longer one's lines are identical.
-- A line whose reference the other side also has is not a candidate: that is a difference in amount.
SELECT *, if(
    is_candidate AND is_plain AND count() OVER pair = 2 AND max(day) OVER pair - min(day) OVER pair <= {window_days:UInt32},
    'amount', rule_4) AS rule_5
FROM (
    SELECT *, row_number() OVER (PARTITION BY is_candidate, amount_minor, cluster, sign ORDER BY day, id, line_no) AS rank,
           sum(sign) OVER near = 0 OR if(
               sum(sign) OVER near > 0,
               minIf((day, ref), sign > 0) OVER near = maxIf((day, ref), sign > 0) OVER near,
               minIf((day, ref), sign < 0) OVER near = maxIf((day, ref), sign < 0) OVER near) AS is_plain
    FROM (
        SELECT *, sum(is_apart) OVER (PARTITION BY is_candidate, amount_minor ORDER BY day) AS cluster
        FROM (
            SELECT *, day - lagInFrame(day, 1, day) OVER (
                PARTITION BY is_candidate, amount_minor ORDER BY day ROWS 1 PRECEDING) > {window_days:UInt32} AS is_apart
            FROM (
                SELECT *, rule_4 = '' AND (ref = '' OR min(sign) OVER named = max(sign) OVER named) AS is_candidate
                FROM (${bank/rule_4_reference_pairs})
                WINDOW named AS (PARTITION BY rule_4, ref)
            )
        )
    )
    WINDOW near AS (PARTITION BY is_candidate, amount_minor, cluster)
)
WINDOW pair AS (PARTITION BY is_candidate, amount_minor, cluster, rank)
