-- name payment_lines: clickhouse reader
SELECT * FROM finance.journal_entries FINAL
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = 'OPERATION'
  AND ${parties/ageing/as_proved}

-- name kpis: clickhouse reader
-- A percentile is the ticket at that rank: one that was really paid.
SELECT countIf(line_no = 1) AS payments, sum(toInt128(debit_lcy_minor)) AS volume_minor,
       uniqExactIf(counterparty_id, counterparty_id != 0) AS customers,
       quantilesExactIf(0.5, 0.95, 0.99)(debit_lcy_minor, line_no = 1) AS tickets
FROM (${reports/payments/payment_lines})

-- name foreign_instants: clickhouse reader
-- The days, in the entity's zone, on which each foreign currency moved.
SELECT DISTINCT currency, toDate(event_ts, {timezone:String}) AS day
FROM (${reports/payments/payment_lines}) WHERE currency != {functional:String}

-- name rate_timeline: postgres
-- The rate from the start of each of those days, and from each desk quote in them.
SELECT currency, since, rate, source
FROM (
    SELECT currency, day::timestamp AT TIME ZONE %(timezone)s AS since
    FROM unnest(%(currency)s::text[], %(day)s::date[]) AS wanted (currency, day)
    UNION
    SELECT wanted.currency, valid_at
    FROM unnest(%(currency)s::text[], %(day)s::date[]) AS wanted (currency, day)
    JOIN desk_quotes q ON (q.currency, q.quote) IN ((wanted.currency, %(functional)s), (%(functional)s, wanted.currency))
     AND valid_at >= day::timestamp AT TIME ZONE %(timezone)s AND valid_at < (day + 1)::timestamp AT TIME ZONE %(timezone)s
) AS steps, rate_at(currency, %(functional)s, since, %(timezone)s)

-- name fx_audit: clickhouse reader
-- Either line of a payment may be its only foreign one. Where both are, they say the same.
SELECT accounting_date AS day, toString(tx_id) AS id, currency, own_minor, step, recorded_minor,
       intDiv(2 * toInt256(own_minor) * numerator + denominator, 2 * denominator) AS expected_minor
FROM (
    SELECT accounting_date, tx_id, toString(l.currency) AS currency, debit_minor + credit_minor AS own_minor,
           debit_lcy_minor + credit_lcy_minor AS recorded_minor, toUnixTimestamp64Micro(event_ts) AS instant_us
    FROM (${reports/payments/payment_lines}) AS l WHERE l.currency != {functional:String}
) AS payments
ASOF JOIN (
    SELECT rate.1 AS currency, rate.2 AS instant_us, rate.3 AS numerator, rate.4 AS denominator, rate.5 AS step
    FROM (SELECT arrayJoin({timeline:Array(Tuple(String, Int64, Int256, Int256, UInt32))}) AS rate)
) AS rates USING (currency, instant_us)
WHERE recorded_minor != expected_minor
ORDER BY day, instant_us, tx_id
LIMIT 1 BY tx_id
LIMIT {limit:UInt64}

-- name days_recorded: postgres
SELECT min(day) AS first_day, max(day) AS last_day
FROM accounting_periods p,
     LATERAL (SELECT first_day(period) + n AS day FROM generate_series(0, 30) AS n) AS days
WHERE p.entity_id = %(entity)s AND coalesce(frozen_at, 'infinity') >= %(since)s AND first_day(period) <= current_date + 31
  AND EXISTS (SELECT FROM transactions t WHERE t.entity_id = p.entity_id AND t.accounting_date = day
                                           AND recorded_at >= %(since)s AND recorded_at < %(until)s)

-- name anomalies: clickhouse reader
-- A payment is held against the party's earlier ones, never against itself, and on a logarithmic scale, since
-- amounts are skewed. The spread has a floor, or a party that always pays the same would be flagged for a cent.
WITH lines AS (
    SELECT accounting_date AS day, event_ts, tx_id, line_no, counterparty_id AS party, account,
           debit_lcy_minor + credit_lcy_minor AS amount_minor,
           day >= {first_day:Date} AND toUnixTimestamp64Micro(posted_at) >= {from_us:Int64}
               AND toUnixTimestamp64Micro(posted_at) < {to_us:Int64} AS is_examined
    FROM finance.journal_entries FINAL
    WHERE entity_id = {entity:String} AND accounting_date BETWEEN {history_from:Date} AND {last_day:Date}
      AND source = 'OPERATION' AND counterparty_id != 0 AND ${parties/ageing/as_proved}
), doubtful_parties AS (
    -- Those who may have an outlier, so that no other history is sorted. A payment's earlier ones include all that are
    -- older than the days examined. If those are a share p of them, then whatever the others are, the mean plus k
    -- deviations is at least their own mean plus sqrt(k^2 p - 1) of their deviations. The margin is for rounding.
    WITH log(amount_minor) AS size, event_ts < toDateTime({first_day:Date}, 'UTC') - toIntervalDay(1) AS is_old
    SELECT party FROM lines WHERE line_no = 1
    GROUP BY party
    HAVING count() > {least_history:UInt32} AND countIf(is_examined) > 0
       AND NOT (countIf(is_examined AND is_old) = 0 AND maxIf(size, is_examined) + 0.001 < avgIf(size, is_old)
                + stddevPopIf(size, is_old) * sqrt(pow({deviations:UInt32}, 2) * countIf(is_old) / count() - 1))
)
SELECT kind, day, formatDateTime(event_ts, '%FT%TZ', 'UTC') AS instant, toString(tx_id) AS id, party, account,
       amount_minor, usual_minor, same_as
FROM (
    SELECT 'outlier' AS kind, day, event_ts, tx_id, party, account, amount_minor, toInt64(round(exp(mean))) AS usual_minor,
           '' AS same_as
    FROM (
        SELECT *, count() OVER earlier AS history, avg(log(amount_minor)) OVER earlier AS mean,
               stddevPopStable(log(amount_minor)) OVER earlier AS spread
        FROM lines WHERE line_no = 1 AND party IN doubtful_parties
        WINDOW earlier AS (PARTITION BY party ORDER BY event_ts, amount_minor ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    )
    WHERE is_examined AND history >= {least_history:UInt32}
      AND log(amount_minor) > mean + {deviations:UInt32} * greatest(spread, 0.1)
    UNION ALL
    SELECT 'in and out', day, event_ts, tx_id, party, account, amount_minor, before.3, ''
    FROM (
        SELECT *, lagInFrame((line_no, event_ts, amount_minor)) OVER (
            PARTITION BY party, account ORDER BY event_ts, line_no DESC ROWS 1 PRECEDING) AS before
        FROM lines WHERE account IN {wallets:Array(String)} AND day >= {first_day:Date} - 1
    )
    WHERE is_examined AND line_no = 1 AND before.1 = 2 AND event_ts <= before.2 + toIntervalSecond({within_s:UInt32})
      AND amount_minor BETWEEN 0.9 * before.3 AND before.3
    UNION ALL
    SELECT 'duplicate', day, event_ts, tx_id, party, account, amount_minor, amount_minor, toString(first_id)
    FROM (
        -- Each payment whose two lines are those of one recorded before it, but for the id. Few payments share both an
        -- instant and an amount, so only those are read in full; a replayed line among them is dropped by FINAL.
        SELECT * FROM (
            SELECT *, first_value(tx_id) OVER (PARTITION BY day, event_ts, sides ORDER BY recorded_us, toString(tx_id)) AS first_id
            FROM (
                SELECT accounting_date AS day, event_ts, tx_id, toUnixTimestamp64Micro(min(posted_at)) AS recorded_us,
                       anyIf(l.counterparty_id, line_no = 1) AS party, anyIf(l.account, line_no = 1) AS account,
                       sum(debit_lcy_minor) AS amount_minor,
                       arraySort(groupArray((line_no, l.account, counterparty_id, cost_center, reference, currency,
                                             debit_minor + credit_minor, debit_lcy_minor))) AS sides
                FROM finance.journal_entries AS l FINAL
                WHERE entity_id = {entity:String} AND accounting_date BETWEEN {first_day:Date} AND {last_day:Date}
                  AND source = 'OPERATION' AND ${parties/ageing/as_proved}
                  AND (event_ts, debit_lcy_minor + credit_lcy_minor) IN (
                      SELECT event_ts, debit_lcy_minor FROM finance.journal_entries
                      WHERE entity_id = {entity:String} AND accounting_date BETWEEN {first_day:Date} AND {last_day:Date}
                        AND source = 'OPERATION' AND line_no = 1
                      GROUP BY event_ts, debit_lcy_minor HAVING count() > 1)
                GROUP BY day, event_ts, tx_id
            )
        )
        WHERE tx_id != first_id
    )
    WHERE recorded_us >= {from_us:Int64} AND recorded_us < {to_us:Int64}
)
ORDER BY event_ts, tx_id, kind
LIMIT {limit:UInt64}
