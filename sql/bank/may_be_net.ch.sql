SELECT countIf(intDiv(line_no, {fee_line:UInt32}) = 1) > 0 AND countIf(side = 'ledger') > 0 AS may_be
FROM ${items} WHERE rule = ''
