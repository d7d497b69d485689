INSERT INTO ${fresh} (${bank/line_columns}) ${bank/given_lines}
