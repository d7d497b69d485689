SELECT least(
    greatest(%(held)s, (SELECT max(period) FROM journal_vouchers WHERE entity_id = %(entity)s AND status = 'POSTED')),
    (SELECT max(period) FROM accounting_periods WHERE entity_id = %(entity)s)) AS period
