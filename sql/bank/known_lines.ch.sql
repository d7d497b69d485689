-- What earlier imports, and earlier statements of this file, have on a statement's days.
${bank/live_lines}
UNION ALL
SELECT ${bank/line_columns} FROM ${fresh} WHERE day BETWEEN {first_day:Date} AND {last_day:Date}
