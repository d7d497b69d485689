-- name month_lines: clickhouse
-- The statements' lines, and the confirmations that no statement has yet.
SELECT id, line_no, day, amount_minor, reference, description, kind, payout, fee_minor FROM finance.bank_lines
WHERE entity_id = {entity:String} AND bank_id IN ({bank:String}, {confirmed:String})
  AND day BETWEEN {first_day:Date} AND {last_day:Date}

-- name fee_days: clickhouse
SELECT day FROM (${reconcile/matching/month_lines}) WHERE fee_minor != 0 GROUP BY day ORDER BY count() DESC, day LIMIT 1

-- name is_folded: clickhouse
-- Whether a line's fee is sought with it, under its reference.
({is_net:Bool} AND reference != '' AND amount_minor != 0)

-- name pool: clickhouse
-- All that a month has to match: its own lines on both sides, and what the month before left open.
-- The first month of statements takes the ledger from `since`, and any gap between the two openings.
-- `sought_minor` is what the other side is expected to have under the reference.
SELECT *, upper(trimBoth(reference)) AS ref, if(side = 'ledger', 1, -1) AS sign,
       if(${reconcile/matching/is_folded}, amount_minor - fee_minor, amount_minor) AS sought_minor
FROM (
    SELECT toLowCardinality('ledger') AS side, tx_id AS id, line_no, accounting_date AS day,
           debit_minor - credit_minor AS amount_minor, reference, description,
           toLowCardinality('') AS kind, toLowCardinality('') AS payout, toInt64(0) AS fee_minor
    FROM finance.journal_entries ${final}
    WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) BETWEEN {since:UInt32} AND {period:UInt32}
      AND accounting_date >= {ledger_from:Date} AND account = {account:String} AND currency = {currency:String}
      AND (source IN {bank_sources:Array(String)}
           OR source = 'OPENING' AND toYYYYMM(accounting_date) = {first_period:UInt32} AND reference != '')
      AND ${parties/ageing/as_proved}
    UNION ALL
    SELECT toLowCardinality('bank'), * FROM (${reconcile/matching/month_lines})
    UNION ALL
    SELECT side, ${reconcile/matching/item_columns}, toInt64(0) FROM finance.bank_items
    WHERE entity_id = {entity:String} AND period = {previous:UInt32} AND bank_id = {bank:String} AND rule = ''
    UNION ALL
    SELECT toLowCardinality('opening'), toUUID('00000000-0000-0000-0000-000000000000'), toUInt32(0), {start:Date},
           {gap_minor:Int64}, '', 'The bank opens with this much more than the ledger',
           toLowCardinality(''), toLowCardinality(''), toInt64(0)
)
WHERE amount_minor != 0

-- name fee_basis: clickhouse
-- Of a sample of the references that have fees, whether the ledger has more of them net than gross.
WITH sampled AS (
    SELECT reference FROM (${reconcile/matching/month_lines})
    WHERE day = {sampled_day:Date} AND fee_minor != 0 AND reference != '' ORDER BY intHash32(line_no), id LIMIT 1000
),
by_reference AS (
    SELECT sum(sign * toInt128(amount_minor)) AS gap_minor, sum(toInt128(fee_minor)) AS fees_minor
    FROM (${reconcile/matching/pool})
    WHERE day BETWEEN {sampled_day:Date} - {window_days:UInt32} AND {sampled_day:Date} + {window_days:UInt32}
      AND reference IN (SELECT reference FROM sampled)
    GROUP BY ref
)
SELECT countIf(gap_minor + fees_minor = 0) > countIf(gap_minor = 0) AS is_net FROM by_reference

-- name fingerprint: clickhouse
-- Zero when each reference has the same total on both sides, and lines without one pair off on their day.
sum(toUInt64(sign) * if(ref = '', cityHash64({salt:Int64}, day, amount_minor),
                        bitOr(cityHash64({salt:Int64}, ref), 1) * toUInt64(sought_minor)))

-- name is_decided: clickhouse
if(empty({items:Array(String)}) AND empty({fee_vouchers:Array(UUID)}), false,
   (id, line_no) IN {decided:Array(Tuple(UUID, UInt32))} OR id IN {fee_vouchers:Array(UUID)})

-- name differing_days: clickhouse
SELECT day FROM (${reconcile/matching/pool})
WHERE NOT ${reconcile/matching/is_decided} GROUP BY day HAVING ${reconcile/matching/fingerprint} != 0

-- name set_aside: clickhouse
-- The items that the rules must look at. On the days that differ, references are cut into slices. Only the slices that
-- differ are read in detail, with the items that people have decided on. References that merely share a slice then drop out.
INSERT INTO ${into} (side, ${reconcile/matching/item_columns})
WITH sliced AS (
    SELECT *, toUInt32(if(ref = '', cityHash64(day, amount_minor), cityHash64(ref)) % 1048576) AS slice
    FROM (${reconcile/matching/pool})
),
differing AS (
    SELECT slice FROM sliced WHERE day IN {days:Array(Date)} AND NOT ${reconcile/matching/is_decided}
    GROUP BY slice HAVING ${reconcile/matching/fingerprint} != 0
)
SELECT side, ${reconcile/matching/item_columns} FROM sliced
WHERE ${reconcile/matching/is_decided} OR day IN {days:Array(Date)} AND slice IN (SELECT slice FROM differing)
QUALIFY ${reconcile/matching/is_decided} OR ref = ''
     OR sum(sign * toInt128(sought_minor)) OVER (PARTITION BY ${reconcile/matching/is_decided}, ref) != 0

-- name add_fees: clickhouse
-- A fee is an item of its own while its line is unsettled, or the ledger has an unsettled line that may be it.
-- The others make one item for each import and payout, unless they were cleared with their references.
INSERT INTO ${into} (side, ${reconcile/matching/item_columns})
WITH charged AS (
    -- `own` is the number of the line whose fee stands alone, or else 0.
    SELECT *, if(
        line_no IN (SELECT line_no FROM ${into} WHERE side = 'bank') AND (id, line_no) IN (SELECT id, line_no FROM ${into})
        OR ${reconcile/matching/is_decided}
        OR NOT ${reconcile/matching/is_folded} AND (
            -fee_minor IN (SELECT amount_minor FROM ${into} WHERE side = 'ledger' AND id NOT IN {fee_vouchers:Array(UUID)})
            OR amount_minor = 0 AND reference != ''),
        line_no, 0) AS own
    FROM (${reconcile/matching/month_lines}) WHERE fee_minor != 0
),
grouped AS (
    SELECT id, payout, own, min(line_no) AS first_line, max(day) AS last_day, count() AS fees,
           accurateCast(sum(toInt128(fee_minor)), 'Int64') AS total_minor,
           anyIf(reference, own > 0) AS own_reference, anyIf(description, own > 0) AS own_description
    FROM charged WHERE own > 0 OR NOT ${reconcile/matching/is_folded}
    GROUP BY id, payout, own
)
SELECT 'bank', id, if(own > 0, own + {fee_line:UInt32}, min(first_line) OVER (PARTITION BY id, payout) + 2 * {fee_line:UInt32}),
       last_day, -total_minor, if(own > 0, own_reference, payout),
       multiIf(own > 0, trimBoth(concat('Fee ', own_description)), fees = 1, '1 fee', concat(toString(fees), ' fees')), 'fee', payout
FROM grouped
QUALIFY total_minor != 0

-- name item_columns: clickhouse
id, line_no, day, amount_minor, reference, description, kind, payout

-- name rules: clickhouse
-- The WITH parts that lead from `unsettled` to `by_amount`. Each reads the one before it, once.
-- Each rule_N is the rule that has cleared an item by that step; empty while none has.
signed AS (
    SELECT *, upper(trimBoth(reference)) AS ref, if(side = 'ledger', 1, -1) AS sign, ${reconcile/fees/decision} AS decision
    FROM unsettled
),
by_person AS (
    -- A person's match holds when all its items are here and still agree. An unmatched item, whose
    -- decision is negative, is kept from every rule, and a voucher of fees is kept for the fees.
    SELECT *, multiIf(
        decision > 0 AND sum(sign * toInt128(amount_minor)) OVER chosen = 0
            AND count() OVER chosen = countEqual({decisions:Array(Int64)}, decision), 'person',
        decision < 0 OR id IN {fee_vouchers:Array(UUID)}, 'held',
        '') AS rule_1
    FROM signed
    WINDOW chosen AS (PARTITION BY decision, if(decision > 0, 0, line_no), if(decision > 0, '', toString(id)))
),
within_a_day AS (
    -- A reference that comes to nothing on a day. Failing that, identical lines of the two sides pair off.
    SELECT *, multiIf(
        rule_1 != '', rule_1,
        ref != '' AND sum(sign * toInt128(amount_minor)) OVER (PARTITION BY rule_1, ref, day) = 0, 'reference',
        row_number() OVER (PARTITION BY rule_1, ref, day, amount_minor, sign ORDER BY id, line_no)
            <= least(countIf(sign > 0) OVER alike, countIf(sign < 0) OVER alike), if(ref = '', 'same day', 'reference'),
        '') AS rule_2
    FROM by_person
    WINDOW alike AS (PARTITION BY rule_1, ref, day, amount_minor)
),
running AS (
    SELECT *, sum(sign * toInt128(amount_minor)) OVER (PARTITION BY rule_2, ref ORDER BY day) AS running_minor
    FROM within_a_day
),
across_days AS (
    -- A reference's lines, however many on each side, up to the last day on which they come to nothing.
    SELECT *, if(
        rule_2 = '' AND ref != '' AND countIf(running_minor = 0) OVER (PARTITION BY rule_2, ref ORDER BY day DESC) > 0,
        'reference', rule_2) AS rule_3
    FROM running
),
in_pairs AS (
    -- Lines with the same reference and amount pair off, oldest first.
    SELECT *, if(
        rule_3 = '' AND ref != '' AND row_number() OVER (PARTITION BY rule_3, ref, amount_minor, sign ORDER BY day, id, line_no)
            <= least(countIf(sign > 0) OVER alike, countIf(sign < 0) OVER alike),
        'reference', rule_3) AS rule_4
    FROM across_days
    WINDOW alike AS (PARTITION BY rule_3, ref, amount_minor)
),
candidates AS (
    -- A line whose reference the other side also has is not matched by its amount: that is a difference in amount.
    SELECT *, rule_4 = '' AND (ref = '' OR min(sign) OVER named = max(sign) OVER named) AS is_candidate
    FROM in_pairs
    WINDOW named AS (PARTITION BY rule_4, ref)
),
spaced AS (
    SELECT *, day - lagInFrame(day, 1, day) OVER (
        PARTITION BY is_candidate, amount_minor ORDER BY day ROWS 1 PRECEDING) > {window_days:UInt32} AS is_apart
    FROM candidates
),
clustered AS (
    -- Lines of one amount form a cluster while each is within the window of the one before.
    SELECT *, sum(is_apart) OVER (PARTITION BY is_candidate, amount_minor ORDER BY day) AS cluster
    FROM spaced
),
ranked AS (
    -- A cluster is plain where no choice is made: the sides are as many, or the longer one's lines are identical.
    SELECT *, row_number() OVER (PARTITION BY is_candidate, amount_minor, cluster, sign ORDER BY day, id, line_no) AS rank,
           sum(sign) OVER near = 0 OR if(
               sum(sign) OVER near > 0,
               minIf((day, ref), sign > 0) OVER near = maxIf((day, ref), sign > 0) OVER near,
               minIf((day, ref), sign < 0) OVER near = maxIf((day, ref), sign < 0) OVER near) AS is_plain
    FROM clustered
    WINDOW near AS (PARTITION BY is_candidate, amount_minor, cluster)
),
by_amount AS (
    -- The lines of a plain cluster pair off in order.
    SELECT *, if(
        is_candidate AND is_plain AND count() OVER pair = 2 AND max(day) OVER pair - min(day) OVER pair <= {window_days:UInt32},
        'amount', rule_4) AS rule_5
    FROM ranked
    WINDOW pair AS (PARTITION BY is_candidate, amount_minor, cluster, rank)
)

-- name match: clickhouse
INSERT INTO ${into}
WITH unsettled AS (
    SELECT side, ${reconcile/matching/item_columns} FROM ${items}
),
${reconcile/matching/rules},
dated AS (
    SELECT *, rule_5 = '' AND (side = 'opening' OR side = 'ledger' AND day < {start:Date}) AS is_before
    FROM by_amount
),
by_opening AS (
    -- What the ledger still has from before the first statement, when that is exactly what the bank opened with.
    SELECT *, if(
        is_before AND countIf(side = 'opening') OVER before > 0 AND sum(sign * toInt128(amount_minor)) OVER before = 0,
        'opening', rule_5) AS rule_6
    FROM dated
    WINDOW before AS (PARTITION BY is_before, if(is_before, '', ref))
)
SELECT {entity:String}, {period:UInt32}, {bank:String}, if(rule_6 = 'held', '', rule_6), side, ${reconcile/matching/item_columns}
FROM by_opening

-- name may_be_net: clickhouse
SELECT countIf(intDiv(line_no, {fee_line:UInt32}) = 1) > 0 AND countIf(side = 'ledger') > 0 AS may_be
FROM ${items} WHERE rule = ''

-- name match_net: clickhouse
-- Runs the rules again over the open items, with each line and its fee as one.
INSERT INTO ${into}
WITH items AS (
    -- `line` is the one that a single fee was taken from; for any other item, its own.
    SELECT *, toUInt32(if(intDiv(line_no, {fee_line:UInt32}) = 1, line_no - {fee_line:UInt32}, line_no)) AS line FROM ${items}
),
by_line AS (
    SELECT side, id, line, min(day) AS first_day, sum(amount_minor) AS total_minor, any(reference) AS named
    FROM items WHERE rule = '' AND ${reconcile/fees/decision} = 0 GROUP BY side, id, line
),
unsettled AS (
    SELECT side, id, line AS line_no, first_day AS day, toInt64(total_minor) AS amount_minor, named AS reference,
           '' AS description, '' AS kind, '' AS payout
    FROM by_line
),
${reconcile/matching/rules},
netted AS (
    SELECT id, line_no AS line, rule_5 FROM by_amount WHERE rule_5 != 'held'
)
SELECT entity_id, period, bank_id, if(rule = '' AND ${reconcile/fees/decision} = 0, netted.rule_5, rule), side,
       ${reconcile/matching/item_columns}
FROM items LEFT JOIN netted USING (id, line)

-- name clear_fees: clickhouse
INSERT INTO ${into}
SELECT entity_id, period, bank_id, if(
    ${reconcile/fees/is_free} AND (${reconcile/fees/item_id} IN {cleared:Array(String)}
        OR kind = 'fee' AND concat(toString(id), toString(toYYYYMM(day)), upper(payout)) IN {fee_groups:Array(String)}),
    'fees', rule), side, ${reconcile/matching/item_columns}
FROM ${items}
