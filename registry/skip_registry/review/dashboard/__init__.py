"""`skipper dashboard`: one HTML file that needs no network.

The modules here work out what the page shows, as plain data. The script in `assets/` draws it, and does the searching
and sorting.
"""
