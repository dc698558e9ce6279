"""One run of the crawler: the state and steps that the Scrapy components share."""
