"""Finding the links of a document, and rewriting them in place: one module a format."""
