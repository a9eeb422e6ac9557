"""CSV and TSV: tables of text, and tables with a column for each language."""
