SELECT version FROM charts WHERE chart = %(chart)s
