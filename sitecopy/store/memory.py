"""The file in which a copy remembers its options, signed so that its maker knows it again.

It lies beside the catalog, so that it outlasts damage to that.
"""

from __future__ import annotations

import hmac
import json
import os
import secrets
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sitecopy.config.configure import read_values
from sitecopy.config.memory import ANY_LOGIN, Memory
from sitecopy.config.options import SPECS, Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.store import runs
from sitecopy.store.catalog import CATALOG_NAME, STORE_NAME, Store
from sitecopy.util import atomic

NAME = "options.json"

_KEY_SIZE = 32
_FIELDS = ("arguments", "settings", "secrets", "spider")


def recall(folder: Path) -> Memory:
    """An empty one for a folder that is no copy yet."""
    path = folder / STORE_NAME / NAME
    if not path.is_file():
        return _of_last_run(folder)
    try:
        fields = json.loads(path.read_bytes())
        remembered = {name: fields[name] for name in _FIELDS}
        arguments, settings = (
            read_values({name: value for name, value in fields[part].items() if name in SPECS})
            for part in ("arguments", "settings")
        )
        # Whoever edits the file must not bring in what no run would have put there.
        lasting = Memory.of(arguments, settings, has_login_in_url=False)
        signature = _signature(remembered, may_make_key=False)
        is_own = bool(signature) and hmac.compare_digest(signature, fields.get("signature", ""))
        sources, spider = dict(fields["secrets"]), str(fields["spider"])
        return replace(lasting, secrets=sources, spider=spider, is_own=is_own)
    except (ValueError, LookupError, TypeError, AttributeError, SitecopyError) as error:
        raise SitecopyError(
            f"{path} is damaged ({error}); delete it, and the last run's options are used",
            Exit.FILE,
        ) from None


def save(store: Path, memory: Memory) -> None:
    remembered = json.loads(json.dumps({name: getattr(memory, name) for name in _FIELDS}))
    signed = remembered | {"signature": _signature(remembered, may_make_key=True)}
    atomic.write(store / NAME, json.dumps(signed, indent=1).encode())


def take_over(shard: Path, store: Path) -> None:
    """A merged copy was made with its shards' options."""
    if (shard / NAME).is_file():
        atomic.write(store / NAME, (shard / NAME).read_bytes())
    else:
        (store / NAME).unlink(missing_ok=True)


def _of_last_run(folder: Path) -> Memory:
    """For a copy by an earlier release, or one that was imported. Nothing says who made it."""
    if not (folder / STORE_NAME / CATALOG_NAME).is_file():
        return Memory()
    with Store.open(folder) as store:
        if (last := runs.last(store)) is None:
            return Memory()
        needs = {ANY_LOGIN: "an earlier run"} if runs.had_credentials(store, last.id) else {}
    usual = Options().public()
    changed = {name: value for name, value in last.options.public().items() if value != usual[name]}
    if changed.get("user_agent", "").endswith(" (website archiver)"):  # that release's own
        del changed["user_agent"]
    lasting = Memory.of(changed, {}, has_login_in_url=False).arguments
    return Memory(settings=lasting, secrets=needs, is_own=False)


def _signature(remembered: dict[str, Any], *, may_make_key: bool) -> str:
    """Empty if this user has no key, and cannot be given one."""
    from platformdirs import user_state_path

    path = user_state_path("sitecopy") / "key"
    with suppress(OSError):
        if may_make_key and not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            draft = path.with_name(f"key-{os.getpid()}")
            atomic.write(draft, secrets.token_bytes(_KEY_SIZE), 0o600)
            with suppress(FileExistsError):  # another crawl's stands
                os.link(draft, path)
            draft.unlink()
        message = json.dumps(remembered, sort_keys=True).encode()
        return hmac.new(path.read_bytes(), message, "sha256").hexdigest()
    return ""
