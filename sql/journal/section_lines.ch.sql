-- A section's lines, each once. A horizon of 0 means no horizon.
SELECT * FROM ${table} FINAL WHERE ${journal/in_section}
