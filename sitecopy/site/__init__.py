"""The copy as of one run: where a URL leads, its saved page, and how an answer changes it."""
