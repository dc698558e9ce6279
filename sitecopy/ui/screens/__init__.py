"""One module for each screen: its routes, and what its template is given."""
