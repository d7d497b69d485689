SELECT salt, totals FROM replica_scans WHERE period = %(period)s AND parts = %(parts)s
