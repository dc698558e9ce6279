"""Bounds on what one URL may cost. docs/reference/gaps-and-limits.md lists them for users."""

URL_LENGTH = 16_384
HEADER_LENGTH = 128 << 10
HEADER_COUNT = 1024
DOCUMENT_SIZE = 128 << 20
# The largest bodies that a middleware gets in memory. A larger one is a FileResponse.
TEXT_IN_MEMORY = 32 << 20
OTHER_IN_MEMORY = 4 << 20
ROBOTS_SIZE = 512 << 10  # RFC 9309, 2.5
RETRY_AFTER = 3600.0
TILES = 100_000
"""Of one zoomable image, unless `max_tiles` says otherwise: five gigapixels in the usual tiles."""
TILES_AT_MOST = 2_000_000
"""Whatever `max_tiles` says, since their URLs are in memory all at once."""

# A body that unpacks to more than DOCUMENT_SIZE may be this many times its packed size.
DECOMPRESSION_RATIO = 200

# A body of unstated length is endless if, after this long, it has averaged under this rate.
TRICKLE_SECONDS = 60.0
TRICKLE_RATE = 1024
ERROR_BODY = 128 << 10
"""This much of the body of an error or a redirect is read and stored."""
