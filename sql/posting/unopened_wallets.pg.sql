SELECT DISTINCT counterparty_id AS party, currency FROM journal_vouchers JOIN voucher_lines USING (tx_id)
WHERE entity_id = %(entity)s AND kind = 'OPENING' AND status = 'POSTED' AND account = %(account)s AND counterparty_id > 0
EXCEPT
SELECT party, currency FROM wallets WHERE entity_id = %(entity)s AND account = %(account)s
