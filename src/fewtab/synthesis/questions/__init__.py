"""Generated questions and statements about tables, each with the sketch of its program."""
