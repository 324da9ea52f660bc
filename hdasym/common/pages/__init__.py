"""The HTML page, the style of figures, and tables for spreadsheets and LaTeX."""
