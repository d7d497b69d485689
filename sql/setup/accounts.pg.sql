SELECT code, name, type, parent, monetary, by_party, roles, currency, normal_side
FROM chart_of_accounts WHERE chart = %(chart)s ORDER BY code COLLATE "C"
