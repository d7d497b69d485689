cityHash64({salt:Int64}, accounting_date, source, account, cost_center, currency, voucher_id, bucket,
           toInt128(debit_minor), toInt128(credit_minor), toInt128(debit_lcy_minor), toInt128(credit_lcy_minor),
           entry_count)
