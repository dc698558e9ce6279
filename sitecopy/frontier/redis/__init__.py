"""One crawl over many workers, coordinated by Redis. docs/fleets.md has the design."""

from sitecopy.frontier.redis.fleet import Fleet

__all__ = ["Fleet"]
