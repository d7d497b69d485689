SELECT name, type FROM system.columns WHERE database = 'finance' AND table = 'transactions'
