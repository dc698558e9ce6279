"""The queue of URLs, with leases."""
