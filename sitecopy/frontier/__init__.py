"""The queue of URLs, with leases, and the Scrapy scheduler on top of it."""
