-- Open, and not kept apart by a person.
${bank/of_month} AND rule = '' AND ${bank/decision} >= 0
