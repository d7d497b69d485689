-- What each of people's vouchers moves between two accounts: positive where it debits the first.
SELECT voucher_id, if(on_debit > 0, least(on_debit, -on_credit), greatest(on_debit, -on_credit)) AS moved_minor
FROM (
    SELECT voucher_id, sumIf(debit_lcy_minor - credit_lcy_minor, account = {debit:String}) AS on_debit,
           sumIf(debit_lcy_minor - credit_lcy_minor, account = {credit:String}) AS on_credit
    FROM finance.daily_balances
    WHERE entity_id = {entity:String} AND period BETWEEN {since:UInt32} AND {period:UInt32} AND source = 'ADJUSTMENT'
      AND account IN ({debit:String}, {credit:String})
    GROUP BY voucher_id
)
WHERE sign(on_debit) * sign(on_credit) < 0
