-- A payment is held against the party's earlier ones, never against itself, and on a logarithmic scale, since
-- amounts are skewed. The spread has a floor, or a party that always pays the same would be flagged for a cent.
WITH lines AS (
    SELECT accounting_date AS day, event_ts, tx_id, line_no, counterparty_id AS party, account,
           debit_lcy_minor + credit_lcy_minor AS amount_minor,
           day >= {first_day:Date} AND toUnixTimestamp64Micro(posted_at) >= {from_us:Int64}
               AND toUnixTimestamp64Micro(posted_at) < {to_us:Int64} AS is_examined
    FROM finance.journal_entries FINAL
    WHERE entity_id = {entity:String} AND accounting_date BETWEEN {history_from:Date} AND {last_day:Date}
      AND source = 'OPERATION' AND counterparty_id != 0 AND ${journal/as_proved}
), histories AS (
    SELECT * FROM lines WHERE party IN (SELECT party FROM lines WHERE day >= {first_day:Date} AND is_examined)
)
SELECT kind, day, formatDateTime(event_ts, '%FT%TZ', 'UTC') AS instant, toString(tx_id) AS id, party, account,
       amount_minor, usual_minor, same_as
FROM (
    SELECT 'outlier' AS kind, day, event_ts, tx_id, party, account, amount_minor, toInt64(round(exp(mean))) AS usual_minor,
           '' AS same_as
    FROM (
        SELECT *, count() OVER earlier AS history, avg(log(amount_minor)) OVER earlier AS mean,
               stddevPopStable(log(amount_minor)) OVER earlier AS spread
        FROM histories WHERE line_no = 1
        WINDOW earlier AS (PARTITION BY party ORDER BY event_ts, amount_minor ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    )
    WHERE is_examined AND history >= {least_history:UInt32}
      AND log(amount_minor) > mean + {deviations:UInt32} * greatest(spread, 0.1)
    UNION ALL
    SELECT 'in and out', day, event_ts, tx_id, party, account, amount_minor, before.3, ''
    FROM (
        SELECT *, lagInFrame((line_no, event_ts, amount_minor)) OVER (
            PARTITION BY party, account ORDER BY event_ts, line_no DESC ROWS 1 PRECEDING) AS before
        FROM histories WHERE account IN {wallets:Array(String)} AND day >= {first_day:Date} - 1
    )
    WHERE is_examined AND line_no = 1 AND before.1 = 2 AND event_ts <= before.2 + toIntervalSecond({within_s:UInt32})
      AND amount_minor BETWEEN 0.9 * before.3 AND before.3
    UNION ALL
    SELECT 'duplicate', day, event_ts, tx_id, party, account, amount_minor, amount_minor, toString(first_id)
    FROM (${reports/repeated_payments})
    WHERE recorded_us >= {from_us:Int64} AND recorded_us < {to_us:Int64}
)
ORDER BY event_ts, tx_id, kind
LIMIT {limit:UInt64}
