DELETE FROM chart_of_accounts WHERE chart = %(chart)s AND code = ANY (%(codes)s)
