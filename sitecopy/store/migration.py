"""Brings the catalog of an older format up to date: for good, or for one reader alone."""

from __future__ import annotations

import sqlite3

from sitecopy.web.posts import Post
from sitecopy.web.tokens import CERTAIN, TokenName, kind_of

FORMAT_VERSION = 3
"""Format N is what the files schema-1.sql to schema-N.sql make."""

_APPLICATION_ID = int.from_bytes(b"SCPY")


def upgrade(db: sqlite3.Connection, version: int) -> None:
    """In one transaction."""
    db.executescript(f"PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {_additions(version)}")
    if version:
        db.execute("INSERT OR IGNORE INTO stamps SELECT path, sha256, size, 0, 0 FROM files")
    if version == 2:
        db.execute("PRAGMA secure_delete = ON")
        _rename_posts(db)
    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    db.commit()


def upgrade_view(db: sqlite3.Connection, version: int) -> None:
    """An older store may be on read-only media, and a reader does not hold the lock."""
    db.executescript(_additions(version).replace("CREATE TABLE", "CREATE TEMP TABLE"))
    if version == 2:
        db.execute("CREATE TEMP TABLE posts AS SELECT * FROM main.posts")
        db.execute("CREATE UNIQUE INDEX temp.posts_by_name ON posts (name, run)")
        _rename_posts(db)
        db.commit()


def _additions(version: int) -> str:
    from importlib.resources import files

    names = (f"schema-{number}.sql" for number in range(version + 1, FORMAT_VERSION + 1))
    return "".join(files("sitecopy.store").joinpath(name).read_text() for name in names)


def _rename_posts(db: sqlite3.Connection) -> None:
    """Format 2 knew fewer names of tokens. It kept those in a POST's body and in its name."""
    rows = db.execute(
        "SELECT p.rowid, name, u.url, content_type, body, json_extract(options, "
        "'$.had_credentials') FROM posts p JOIN captures c ON c.id = p.capture "
        "JOIN urls u ON u.id = c.url JOIN runs r ON r.id = p.run ORDER BY c.id"
    ).fetchall()
    for row, name, url, content_type, body, had_credentials in rows:
        post = Post(url, content_type, body)
        new_name = _new_name(post, name)
        if had_credentials:
            post = post.without_secrets()
        db.execute(
            "UPDATE OR REPLACE posts SET name = ?, content_type = ?, body = ? WHERE rowid = ?",
            (new_name, post.content_type, post.body, row),
        )


def _new_name(post: Post, old: str) -> str:
    """A field that format 2 emptied may count towards the name, which is then past working out."""
    kinds = [(kind_of(field.name), field.value) for field in post.fields or ()]
    emptied = {kind for kind, value in kinds if kind and not value}
    emptied -= {*CERTAIN, TokenName.CREDENTIAL}
    if post.fields is not None and not emptied:
        return post.name
    is_outdated = any(kind in (*CERTAIN, TokenName.CREDENTIAL) and value for kind, value in kinds)
    if is_outdated or emptied & {TokenName.SESSION, TokenName.NONCE}:
        return post.emptied_name
    return f"{post.name.rpartition('=')[0]}={old.rpartition('=')[2]}"
