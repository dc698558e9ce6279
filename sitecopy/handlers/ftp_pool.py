"""The sessions with one FTP server, kept to the number that it lets in."""

from __future__ import annotations

import asyncio
import logging
import math
import ssl
import time
from collections.abc import Awaitable, Callable
from functools import partial

from sitecopy.handlers.ftp_client import FtpClient, FtpRefusal
from sitecopy.util.text import plural, printable
from sitecopy.web.open_files import IdleConnections

logger = logging.getLogger(__name__)

_IDLE_SECONDS = 15
_LIMIT_SECONDS = 60
"""After this long a limit is tried again, since other people's sessions may have caused it."""


class Pool:
    """If the server turns a session away while we have others, its request waits for one of those.

    Each client that is taken must be given back or dropped.
    """

    def __init__(self, origin: str, kept: IdleConnections) -> None:
        self._origin = origin
        self._kept = kept
        self._idle: dict[FtpClient, float] = {}
        self._open: set[FtpClient] = set()
        self._opening = 0
        self._most = 0
        self._limited_until = -math.inf
        self._changed = asyncio.Event()

    async def take(self, connect: Callable[[], Awaitable[FtpClient]]) -> tuple[FtpClient, bool]:
        """A client, and whether it has been used before."""
        while True:
            if self._idle:
                client, since = self._idle.popitem()
                self._kept.discard(client)
                if time.monotonic() - since < _IDLE_SECONDS:
                    return client, True
                self.drop(client)
            elif self._size >= self._most and time.monotonic() < self._limited_until:
                self._changed.clear()
                await self._changed.wait()
            elif new := await self._add(connect):
                return new, False

    def give_back(self, client: FtpClient) -> None:
        self._idle[client] = time.monotonic()
        self._kept.add(client, partial(self.drop, client))
        self._changed.set()

    def drop(self, client: FtpClient) -> None:
        client.close()
        self._open.discard(client)
        self._idle.pop(client, None)
        self._kept.discard(client)
        self._changed.set()

    def narrow(self, cause: Exception) -> bool:
        """Keep to the sessions that there are now. False if there are none."""
        if self._size:
            self._keep_to(self._size, cause)
        return self._size > 0

    def close(self) -> None:
        for client in list(self._open):
            self.drop(client)

    @property
    def _size(self) -> int:
        return len(self._open) + self._opening

    def _keep_to(self, most: int, cause: Exception) -> None:
        self._most, self._limited_until = most, time.monotonic() + _LIMIT_SECONDS
        sessions, why = plural(most, "connection"), printable(str(cause) or "it hung up")
        logger.info("keeping to %s with %s (%s)", sessions, self._origin, why)

    async def _add(self, connect: Callable[[], Awaitable[FtpClient]]) -> FtpClient | None:
        """None if the server has let in all that it will."""
        self._opening += 1
        try:
            client = await connect()
        except (FtpRefusal, OSError) as error:
            others = self._size - 1
            if not (self._open or (others and _may_be_limit(error))):
                raise
            self._keep_to(others, error)
            return None
        finally:
            self._opening -= 1
            self._changed.set()
        self._open.add(client)
        return client


def _may_be_limit(error: FtpRefusal | OSError) -> bool:
    """Where TLS is implicit, vsftpd says that it is full in plain text, which is an SSLError."""
    if isinstance(error, FtpRefusal):
        return error.is_busy
    return not isinstance(error, TimeoutError | ssl.SSLCertVerificationError)
