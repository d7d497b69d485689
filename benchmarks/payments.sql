-- One month of invented payments. A party keeps its entity, cost centre and currency; a few parties
-- make most of the payments.
SELECT toString(reinterpretAsUUID(MD5(concat('id', serial)))) AS tx_id,
       toString(reinterpretAsUUID(MD5(concat('key', serial)))) AS idempotency_key,
       concat('E', leftPad(toString(if(party > 1 AND intHash32(party) % 5 = 0, 2 + intHash64(party) % ({entities:UInt64} - 1), 1)), 2, '0')) AS entity_id,
       'API' AS channel,
       ['TOPUP', 'PAYMENT', 'FEE', 'SALE', 'COLLECTION', 'COST', 'SUPPLIER', 'EXPENSE'][kind] AS tx_type,
       toDateTime64(first_day, 6, 'UTC') + toIntervalMicrosecond(toInt64(number * step_us)) AS event_ts,
       toDate32(event_ts) AS accounting_date,
       ['1110', '2805', '2805', '1305', '1110', '6135', '2205', '5135'][kind] || sub_account AS debit_account,
       ['2805', '1110', '4150', '4135', '1305', '2205', '1110', '2335'][kind] || sub_account AS credit_account,
       concat('C', toString(party % {cost_centres:UInt64})) AS cost_center,
       party AS counterparty_id,
       if(luck < length(foreign), foreign[luck + 1], 'COP') AS currency,
       toInt64(if(currency != 'COP', 200 + size % 40000, 200000 + size % 40000000)) AS amount_minor,
       amount_minor * multiIf(luck < 6, 4000, luck < 8, 4400, luck = 8, 2700, luck = 9, 1300, currency != 'COP', 4000, 1) AS amount_lcy_minor,
       'CONFIRMED' AS status
FROM (
    SELECT number,
           {month:UInt64} * 10000000000 + number AS serial,
           makeDate(2025, {month:UInt64}, 1) AS first_day,
           toDayOfMonth(toLastDayOfMonth(first_day)) * 86400e6 / {rows:UInt64} AS step_us,
           if(intHash64(serial + 7) % 100 < {largest_party:UInt8}, 1,
              toInt64(1 + {parties:UInt64} * pow(intHash64(serial) / 18446744073709551616, 2))) AS party,
           if({sub_accounts:UInt32} = 0, '', concat('.', toString(intHash32(party) * (party > 1) % greatest({sub_accounts:UInt32}, 1)))) AS sub_account,
           arrayConcat(['USD', 'USD', 'USD', 'USD', 'USD', 'USD', 'EUR', 'EUR', 'JPY', 'KWD'], {more_currencies:Array(String)}) AS foreign,
           arrayElement({kinds:Array(UInt8)}, 1 + intHash32(serial) % length({kinds:Array(UInt8)})) AS kind,
           intHash64(party + 7) % 100 AS luck,
           intHash64(serial + 1000000000000) AS size
    FROM numbers({rows:UInt64})
)
