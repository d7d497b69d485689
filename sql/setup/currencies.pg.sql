SELECT code, minor_units FROM currencies
