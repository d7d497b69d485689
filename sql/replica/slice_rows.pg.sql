SELECT tx_id, accounting_date, digest FROM (${replica/confirmed}) AS confirmed WHERE digest & 4095 = ANY (%(slices)s::bigint[])
