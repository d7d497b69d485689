-- Summed, it tells quickly whether two sets of lines are equal. The salt is drawn afresh for each
-- comparison. The inner calls run once for each value of a column's dictionary.
cityHash64(
    {salt:Int64}, tx_id, line_no, cityHash64(entity_id), accounting_date, event_ts, cityHash64(account),
    cityHash64(cost_center), counterparty_id, cityHash64(currency), debit_minor, credit_minor, debit_lcy_minor,
    credit_lcy_minor, reference, description, cityHash64(source))
