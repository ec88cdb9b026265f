"""Finding the tables on a sheet: the role of each row, the bounds of each block, and its header."""
