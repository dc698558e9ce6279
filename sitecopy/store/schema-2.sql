-- What format 2 adds to format 1. docs/internals/store-format.md explains every column.
--
-- These are whole tables, so that a reader of a format 1 store can make empty ones in `temp`.

CREATE TABLE edits (capture INTEGER PRIMARY KEY, kind TEXT NOT NULL);

CREATE TABLE gaps (
    run INTEGER NOT NULL,
    url INTEGER NOT NULL,
    kind TEXT NOT NULL,
    evidence TEXT NOT NULL,
    remedy TEXT NOT NULL,
    PRIMARY KEY (run, url, kind, evidence)
) WITHOUT ROWID;

CREATE TABLE asides (
    run INTEGER NOT NULL,
    url INTEGER NOT NULL,
    capture INTEGER NOT NULL,
    doubt TEXT NOT NULL,
    PRIMARY KEY (run, url)
) WITHOUT ROWID;

CREATE TABLE moves (
    run INTEGER NOT NULL,
    origin TEXT NOT NULL,
    former TEXT NOT NULL,
    PRIMARY KEY (run, origin)
) WITHOUT ROWID;

CREATE TABLE checksums (body INTEGER PRIMARY KEY, crc32 INTEGER NOT NULL);
CREATE TABLE orphans (path TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE posts (
    name TEXT NOT NULL,
    run INTEGER NOT NULL,
    capture INTEGER NOT NULL,
    content_type TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (name, run)
);

CREATE TABLE profiles (
    run INTEGER NOT NULL,
    server TEXT NOT NULL,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    facts TEXT NOT NULL,
    PRIMARY KEY (run, server, name)
);

CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    url INTEGER NOT NULL,
    fetched REAL NOT NULL,
    kind TEXT NOT NULL,
    is_placed INTEGER NOT NULL,
    record TEXT NOT NULL,
    digest TEXT NOT NULL,
    payload TEXT NOT NULL,
    facts TEXT NOT NULL
);
CREATE INDEX imports_by_url ON imports (url, fetched);
CREATE INDEX imports_by_record ON imports (record);
CREATE INDEX imports_by_digest ON imports (digest);
CREATE INDEX imports_waiting ON imports (fetched) WHERE NOT is_placed;

CREATE TABLE import_flaws (
    file TEXT NOT NULL,
    mark TEXT NOT NULL,
    evidence TEXT NOT NULL,
    PRIMARY KEY (file, mark, evidence)
) WITHOUT ROWID;
