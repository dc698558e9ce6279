"""Finds a folder for a worker that was given none."""

from __future__ import annotations

import re
import socket
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from sitecopy.config.configure import Config
from sitecopy.crawl.session import Crawl
from sitecopy.store.catalog import InUse


def open_crawl(config: Config) -> Crawl:
    """A worker takes the first of this machine's shards that is free, so a later one resumes it."""
    if config.out_given or not config.options.frontier:
        return Crawl(config)
    machine = re.sub(r"[^\w.-]", "_", socket.gethostname())
    numbers = count(1)
    while True:
        out = Path(f"{config.options.out}.shards") / f"{machine}-{next(numbers)}"
        with suppress(InUse):
            return Crawl(replace(config, options=replace(config.options, out=str(out))))
