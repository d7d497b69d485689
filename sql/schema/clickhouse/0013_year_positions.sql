-- The positions of a fiscal year's payments through the month `period`, added up ahead of the year-end.
CREATE TABLE IF NOT EXISTS finance.year_positions AS finance.positions
