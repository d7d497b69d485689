-- What each of people's vouchers does to a schedule's two accounts, and what it moves between them: positive
-- where it debits the first. One that also has the aged account is a write-off.
SELECT voucher_id, any(period) AS booked_in, has(groupArray(account), {aged:String}) AS is_write_off,
       sumIf(debit_lcy_minor - credit_lcy_minor, account = {debit:String}) AS on_debit,
       sumIf(debit_lcy_minor - credit_lcy_minor, account = {credit:String}) AS on_credit,
       if(on_debit > 0, greatest(least(on_debit, -on_credit), 0), least(greatest(on_debit, -on_credit), 0)) AS moved_minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {since:UInt32} AND {period:UInt32} AND source = 'ADJUSTMENT'
  AND account IN ({debit:String}, {credit:String}, {aged:String})
GROUP BY voucher_id
HAVING on_debit != 0 OR on_credit != 0
