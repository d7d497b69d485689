DELETE FROM layouts WHERE lower(name) = lower(%(name)s)
