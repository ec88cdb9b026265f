"""Programs over a table: typed columns, links from a question to values, a small query language, and its execution."""
