"""From a file to a table: rows of text, then numbers, then what each row and column is."""
