"""Files that people bring, read into the typed records of `core/records.py`.

A file is read right or refused, never guessed at, and a refusal lists every problem with its row. What a file cannot
say of itself, a person says in `ReadOptions`, and a layout keeps those answers for the next file.

- Most files go through `table`: `sheets` and `workbooks` give rows, `headers` finds the columns, and `cells` and
  `notation` turn each cell into a value.
- Files of millions of rows go through `batches` and `vectors`, which type a whole Arrow column at a time.
- Each kind of file, such as `journal` or `rates`, has a module that declares its columns and makes its records.

Only `saved_layouts` and `dropped` need a server, so a file can be tried without one.
"""
