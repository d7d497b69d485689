-- Numbered by position, so the same inputs always give the same lines.
INSERT INTO FUNCTION s3(finance_archive, filename = {file:String}, format = 'Parquet', structure = ${seal/line_structure})
SELECT {voucher_id:UUID},
       row_number() OVER (ORDER BY account, currency, cost_center, counterparty_id),
       {entity:String}, {day:Date}, fromUnixTimestamp64Micro({instant_us:Int64}, 'UTC'),
       account, cost_center, counterparty_id, currency,
       greatest(own_minor, 0), greatest(-own_minor, 0), greatest(local_minor, 0), greatest(-local_minor, 0),
       '', '', {source:String}
FROM (
    SELECT account, cost_center, currency, counterparty_id,
           accurateCast(amount_minor, 'Int64') AS own_minor, accurateCast(amount_lcy_minor, 'Int64') AS local_minor
    FROM (${vouchers/complement})
    WHERE NOT throwIf(greatest(abs(amount_minor), abs(amount_lcy_minor)) > 9000000000000000000,
                      'a position is larger than one line can hold')
)
${seal/parquet_settings}
