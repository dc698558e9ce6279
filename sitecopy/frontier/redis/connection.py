"""The connection to Redis, and what happens while there is none.

Calls block, as Scrapy's scheduler does. After one has failed no more are made, so the event loop
goes on, until a thread has seen the server answer again.
"""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Callable
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from sitecopy.errors import Exit, SitecopyError

if TYPE_CHECKING:
    from redis import Redis

logger = logging.getLogger("sitecopy")

_T = TypeVar("_T")
_TIMEOUT = 3.0
_PATIENCE_AT_START = 5.0
_LEAST_VERSION = (6, 2)  # XAUTOCLAIM
_SCRIPTS = {
    "join": ("join",),
    "sync": ("queue", "sync"),
    "gate": ("gate",),
    "allowance": ("allowance",),
    "rate": ("rate",),
}


class Down(Exception):
    """Redis did not answer. The call may or may not have taken effect."""


def client_for(url: str) -> Redis:
    try:
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry
    except ImportError:
        message = "frontier needs the extra sitecopy[redis]: pip install redis"
        raise SitecopyError(message, Exit.USAGE) from None
    try:
        parts = urlsplit(url)
        is_socket = parts.scheme == "unix"
        if not (is_socket or (parts.hostname and (parts.path[1:] or "0").isdecimal())):
            raise ValueError
        client: Redis = Redis.from_url(
            url,
            decode_responses=True,
            protocol=2,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=_TIMEOUT,
            socket_connect_timeout=_TIMEOUT,
        )
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # refuses an unknown query parameter
    except (ValueError, TypeError):
        # Neither the URL nor the library's message is shown: either may hold the password.
        forms = "redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss://... or unix:///PATH"
        raise SitecopyError(f"bad value for frontier: expected {forms}", Exit.USAGE) from None
    return client


def _source(*names: str) -> str:
    package = files(__package__)
    return "\n".join(package.joinpath(f"{name}.lua").read_text("utf-8") for name in names)


class Connection:
    """Runs one crawl's Lua scripts for one worker. Raises Down while Redis is away."""

    def __init__(self, url: str, crawl_id: str, worker: str) -> None:
        self._client = client = client_for(url)
        self._prefix = f"sitecopy:{{{crawl_id}}}:"
        self.worker = worker
        self._scripts = {
            name: client.register_script(_source("common", *parts))
            for name, parts in _SCRIPTS.items()
        }
        place = client.connection_pool.connection_kwargs
        self.address = place.get("path") or f"{place['host']}:{place.get('port', 6379)}"
        self.is_up = False
        self.trouble = ""
        self._check_server()

    def run(self, script: str, **call: object) -> dict[str, Any]:
        arguments = [json.dumps(call | {"worker": self.worker}, separators=(",", ":"))]
        answer: dict[str, Any] = json.loads(
            self._call(lambda: self._scripts[script]([self._prefix], arguments))
        )
        return answer

    def note(self, key: str) -> str:
        return str(self._call(lambda: self._client.hget(f"{self._prefix}memo", key)) or "")

    def answers(self) -> bool:
        """May take seconds: call it in a thread."""
        from redis import RedisError

        try:
            return bool(self._client.ping())
        except RedisError:
            return False

    def close(self) -> None:
        self.is_up = False
        self._client.close()

    def _call(self, command: Callable[[], _T]) -> _T:
        from redis import RedisError

        if not self.is_up:
            raise Down
        try:
            return command()
        except RedisError as error:
            if self.trouble != str(error):
                logger.warning("Redis at %s: %s; waiting for it", self.address, error)
            self.is_up, self.trouble = False, str(error)
            raise Down from None

    def _first_ping(self) -> None:
        """Redis may be restarting. But the address may be wrong, so the wait is short."""
        import redis

        deadline = time.monotonic() + _PATIENCE_AT_START
        while True:
            try:
                self._client.ping()
                return
            except (redis.ConnectionError, redis.TimeoutError) as error:
                if isinstance(error, redis.AuthenticationError) or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def _check_server(self) -> None:
        from redis import AuthenticationError, RedisError
        from redis.exceptions import NoPermissionError

        try:
            self._first_ping()
            facts: Any = self._client.info()
        except NoPermissionError:
            facts = {}  # an account may be allowed our keys and no INFO
        except (RedisError, OSError, UnicodeError) as error:
            code = Exit.AUTH if isinstance(error, AuthenticationError) else Exit.NETWORK
            raise SitecopyError(f"cannot use Redis at {self.address}: {error}", code) from None
        version = str(facts.get("redis_version", ""))
        if version and tuple(map(int, version.split(".")[:2])) < _LEAST_VERSION:
            raise SitecopyError(
                f"Redis at {self.address} is {version}; frontier needs 6.2 or later"
            )
        if facts.get("maxmemory") and facts.get("maxmemory_policy", "").startswith("allkeys"):
            raise SitecopyError(
                f"Redis at {self.address} drops keys when it is full, which would lose URLs; "
                "set its maxmemory-policy to noeviction"
            )
        self.is_up = True
