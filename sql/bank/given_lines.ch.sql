-- One statement among those of a file.
SELECT ${bank/line_columns} FROM ${given} WHERE line_no > {after:UInt32} AND line_no <= {through:UInt32}
