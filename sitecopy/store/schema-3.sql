-- What format 3 adds to format 2. docs/internals/store-format.md explains every column.
--
-- These are whole tables, so that a reader of an older store can make empty ones in `temp`.
-- migration.py does what SQL alone cannot.

CREATE TABLE secrets (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL,
    length INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    UNIQUE (digest, kind)
);

CREATE TABLE actions (pattern TEXT PRIMARY KEY, evidence TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE stamps (
    path TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    ctime_ns INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE former_visits (
    url INTEGER NOT NULL,
    run INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    rule TEXT NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (url, run)
) WITHOUT ROWID;
