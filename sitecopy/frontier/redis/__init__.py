"""One crawl over many workers, coordinated by Redis.

docs/internals/scheduling.md has the design.
"""

from sitecopy.frontier.redis.fleet import Fleet

__all__ = ["Fleet"]
