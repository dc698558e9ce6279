"""Brings the catalog of an older format up to date: for good, or for one reader alone."""

from __future__ import annotations

import json
import sqlite3

from sitecopy.store.ids import pack_ids
from sitecopy.web.posts import Post
from sitecopy.web.tokens import CERTAIN, TokenName, kind_of

FORMAT_VERSION = 3
"""Format N is what the files schema-1.sql to schema-N.sql make."""

_APPLICATION_ID = int.from_bytes(b"SCPY")


# Formats 1 and 2 kept the kind of a failure only in its message, status and exit code.
_GAP = """CASE WHEN outcome = 'gone' THEN 'gone' WHEN outcome != 'failed' THEN ''
    WHEN rule = 'links-lost' THEN 'content-lost' WHEN rule != '' AND rule != 'profile' THEN rule
    WHEN detail LIKE 'not in the web archive%' THEN 'not-archived'
    WHEN detail LIKE 'blocked by a bot check%' THEN 'bot-check'
    WHEN exit_code = 3 THEN 'not-written' WHEN exit_code = 4 THEN 'no-answer'
    WHEN exit_code = 5 THEN 'certificate' WHEN exit_code = 6 THEN 'unauthorised'
    WHEN status = 403 THEN 'forbidden' WHEN status IN (404, 410) THEN 'broken-link'
    WHEN status IN (429, 503) THEN 'busy' WHEN status >= 500 THEN 'server-error'
    ELSE 'failed' END"""
FILL_IN_GAPS = f"UPDATE visits SET gap = {_GAP} WHERE gap = '' AND outcome IN ('failed', 'gone')"
_TARGETS = "SELECT capture, pack_ids(json_group_array(target)) AS urls FROM links GROUP BY capture"
_CHANGES = f"""
    ALTER TABLE visits ADD COLUMN gap TEXT NOT NULL DEFAULT ''; {FILL_IN_GAPS};
    ALTER TABLE gaps ADD COLUMN referrer INTEGER;
    ALTER TABLE asides ADD COLUMN target INTEGER;
    INSERT INTO targets {_TARGETS}; DROP TABLE links;
    INSERT OR IGNORE INTO stamps SELECT path, sha256, size, 0, 0 FROM files;
"""


def upgrade(db: sqlite3.Connection, version: int) -> None:
    """Change the catalog for good, in one transaction."""
    _add_functions(db)
    db.executescript(f"PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {_additions(version)} {_CHANGES}")
    if version == 2:
        db.execute("PRAGMA secure_delete = ON")
        _rename_posts(db)
    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    db.commit()


def upgrade_view(db: sqlite3.Connection, version: int) -> None:
    """Change only what this connection sees: it has no lock, and the media may be read-only."""
    _add_functions(db)
    db.executescript(_additions(version).replace("CREATE TABLE", "CREATE TEMP TABLE"))
    db.execute(f"CREATE TEMP VIEW visits AS SELECT *, {_GAP} AS gap FROM main.visits")
    db.execute(f"INSERT INTO targets {_TARGETS}")
    if version == 2:
        db.execute("CREATE TEMP TABLE gaps AS SELECT * FROM main.gaps")
        db.execute("CREATE TEMP TABLE asides AS SELECT * FROM main.asides")
        db.execute("CREATE TEMP TABLE posts AS SELECT * FROM main.posts")
        db.execute("CREATE UNIQUE INDEX temp.posts_by_name ON posts (name, run)")
        _rename_posts(db)
    db.execute("ALTER TABLE temp.gaps ADD COLUMN referrer INTEGER")
    db.execute("ALTER TABLE temp.asides ADD COLUMN target INTEGER")
    db.commit()


def _add_functions(db: sqlite3.Connection) -> None:
    db.create_function("pack_ids", 1, lambda text: pack_ids(json.loads(text)))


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
