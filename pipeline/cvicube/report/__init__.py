"""Results for people: figures, tables and the HTML page."""
