"""The server that each capture came from. A chain of certificates is stored once, as a body."""

from __future__ import annotations

from sitecopy.store.catalog import Store
from sitecopy.web.servers import UNKNOWN, Server


def put(store: Store, capture: int, server: Server) -> None:
    chain = server.chain or None
    if chain and not store.bodies.looks_intact(chain):
        chain = store.bodies.put(server.pem) if server.pem else None
    if server.address or chain:
        row = (capture, server.address, chain)
        store.db.execute("INSERT OR REPLACE INTO servers VALUES (?, ?, ?)", row)


def get(store: Store, capture: int) -> Server:
    query = "SELECT address, coalesce(certificates, '') FROM servers WHERE capture = ?"
    row = store.db.execute(query, (capture,)).fetchone()
    return Server(*row) if row else UNKNOWN


def damaged_chains(store: Store) -> dict[str, str]:
    """The key of each, with one URL that was fetched under it."""
    rows = store.db.execute(
        "SELECT certificates, min(u.url) FROM servers JOIN captures c ON c.id = capture "
        "JOIN urls u ON u.id = c.url WHERE certificates IS NOT NULL GROUP BY certificates"
    )
    return {chain: url for chain, url in rows.fetchall() if not store.bodies.is_intact(chain)}


def forget_damaged_chains(store: Store) -> None:
    query = "UPDATE servers SET certificates = NULL WHERE certificates = ?"
    store.db.executemany(query, [(chain,) for chain in damaged_chains(store)])
