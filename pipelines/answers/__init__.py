"""Each page's tiles, tables and charts, declared once for the dashboard and the terminal."""
