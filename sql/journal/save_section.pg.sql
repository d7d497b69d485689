INSERT INTO sections (
    entity_id, period, source, inputs, parts, accounts, by_party, line_count, debit_minor, credit_minor, digest,
    salt, checksum, replica, busiest_day, horizon)
VALUES (%(entity)s, %(period)s, %(source)s, %(inputs)s, %(parts)s, %(accounts)s, %(by_party)s, %(line_count)s,
        %(debit_minor)s, %(credit_minor)s, %(digest)s, %(salt)s, %(checksum)s, %(replica)s, %(busiest_day)s,
        %(horizon)s)
ON CONFLICT (entity_id, period, source) DO UPDATE SET
    inputs = excluded.inputs, parts = excluded.parts, accounts = excluded.accounts, by_party = excluded.by_party,
    line_count = excluded.line_count, debit_minor = excluded.debit_minor, credit_minor = excluded.credit_minor,
    digest = excluded.digest, salt = excluded.salt, checksum = excluded.checksum,
    replica = excluded.replica, busiest_day = excluded.busiest_day, horizon = excluded.horizon
