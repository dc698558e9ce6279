"""What the Scrapy components share: the scheduler, request meta, leases and launching."""
