-- What format 3 adds to format 2. docs/internals/store-format.md explains every column.
--
-- A reader of an older store makes these tables in `temp`. migration.py has the new columns of older
-- tables, and whatever must be worked out from their rows.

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

CREATE TABLE targets (capture INTEGER PRIMARY KEY, urls BLOB NOT NULL);

CREATE TABLE touched (url INTEGER PRIMARY KEY);

CREATE TABLE contents (capture INTEGER PRIMARY KEY, hashes BLOB NOT NULL);

CREATE TABLE servers (capture INTEGER PRIMARY KEY, address TEXT NOT NULL, certificates TEXT);

CREATE TABLE patches (
    url INTEGER NOT NULL,
    run INTEGER NOT NULL,
    PRIMARY KEY (url, run)
) WITHOUT ROWID;
