-- Numbered by position, so the same inputs always give the same lines.
INSERT INTO FUNCTION s3(${archive_file}, format = 'Parquet', structure = ${seal/line_structure})
SELECT {voucher_id:UUID},
       row_number() OVER (ORDER BY account, currency, cost_center, counterparty_id),
       {entity:String}, {day:Date}, fromUnixTimestamp64Micro({instant_us:Int64}, 'UTC'),
       account, cost_center, counterparty_id, currency,
       greatest(toInt64(amount_minor), 0), greatest(-toInt64(amount_minor), 0),
       toInt64(debit_lcy_minor), toInt64(credit_lcy_minor), '', '', {source:String}
FROM ${draft}
${seal/parquet_settings}
