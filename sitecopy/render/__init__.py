"""Running pages in a browser: live, through the crawl, and from disk."""
