SELECT * FROM (${replica/confirmed}) AS confirmed WHERE digest & 4095 = ANY (%(slices)s::bigint[])
