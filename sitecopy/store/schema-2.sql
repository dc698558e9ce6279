-- What format 2 adds to format 1. docs/store-format.md explains every column.
--
-- These are whole tables, so that a reader of a format 1 store can make empty ones in `temp`.

CREATE TABLE edits (capture INTEGER PRIMARY KEY, kind TEXT NOT NULL);
CREATE TABLE checksums (body INTEGER PRIMARY KEY, crc32 INTEGER NOT NULL);
CREATE TABLE orphans (path TEXT PRIMARY KEY) WITHOUT ROWID;
