"""JavaScript: which scripts are worth parsing, and the constructs that take a URL."""
