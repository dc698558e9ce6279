-- Format 1. docs/internals/store-format.md explains every column; change the two together.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    started REAL NOT NULL,
    ended REAL,
    state TEXT NOT NULL,
    exit_code INTEGER,
    options TEXT NOT NULL,
    local_names TEXT NOT NULL DEFAULT '{}',
    totals TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE urls (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE);

CREATE TABLE bodies (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    storage TEXT NOT NULL,
    mtime_ns INTEGER,
    data BLOB
);

CREATE TABLE captures (
    id INTEGER PRIMARY KEY,
    url INTEGER NOT NULL,
    run INTEGER NOT NULL,
    fetched REAL NOT NULL,
    protocol TEXT NOT NULL,
    status INTEGER NOT NULL,
    reason TEXT NOT NULL,
    headers BLOB NOT NULL,
    method TEXT NOT NULL,
    request_headers BLOB NOT NULL,
    payload TEXT NOT NULL,
    coding TEXT NOT NULL,
    digest TEXT NOT NULL,
    size INTEGER NOT NULL,
    media_type TEXT NOT NULL,
    likeness INTEGER
);
CREATE INDEX captures_by_likeness ON captures (likeness) WHERE likeness IS NOT NULL;

CREATE TABLE documents (capture INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE links (
    target INTEGER NOT NULL,
    capture INTEGER NOT NULL,
    PRIMARY KEY (target, capture)
) WITHOUT ROWID;

CREATE TABLE versions (
    url INTEGER NOT NULL,
    run INTEGER NOT NULL,
    capture INTEGER,
    redirect INTEGER,
    target INTEGER,
    gone INTEGER NOT NULL,
    shown INTEGER NOT NULL,
    PRIMARY KEY (url, run)
) WITHOUT ROWID;
CREATE INDEX versions_by_target ON versions (target) WHERE target IS NOT NULL;

CREATE TABLE renderings (
    capture INTEGER NOT NULL,
    run INTEGER NOT NULL,
    choice TEXT NOT NULL,
    body TEXT,
    data BLOB NOT NULL,
    PRIMARY KEY (capture, run)
);

CREATE TABLE visits (
    url INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    depth INTEGER NOT NULL,
    referrer INTEGER,
    status INTEGER,
    rule TEXT NOT NULL,
    detail TEXT NOT NULL,
    remedy TEXT NOT NULL,
    exit_code INTEGER NOT NULL,
    time REAL NOT NULL,
    transferred INTEGER NOT NULL,
    validators TEXT NOT NULL
);

CREATE TABLE names (
    key BLOB PRIMARY KEY,
    path TEXT NOT NULL,
    wish TEXT NOT NULL,
    clash BLOB,
    serial INTEGER NOT NULL,
    url INTEGER,
    fit TEXT NOT NULL,
    run INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX names_by_url ON names (url) WHERE url IS NOT NULL;
CREATE INDEX names_by_clash ON names (clash, serial) WHERE clash IS NOT NULL;
CREATE INDEX directories_by_wish ON names (wish) WHERE url IS NULL;

CREATE TABLE former_names (
    path TEXT NOT NULL,
    wish TEXT NOT NULL,
    url INTEGER NOT NULL,
    fit TEXT NOT NULL,
    run INTEGER NOT NULL,
    until INTEGER NOT NULL
);

CREATE TABLE files (
    url INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL
);

CREATE TABLE pending (url INTEGER PRIMARY KEY, due REAL NOT NULL);
CREATE INDEX pending_by_due ON pending (due);
CREATE TABLE leftovers (path TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE frontier (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    host TEXT NOT NULL,
    state INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    role INTEGER NOT NULL,
    marks INTEGER NOT NULL,
    referrer TEXT NOT NULL,
    chain TEXT NOT NULL
);
CREATE INDEX frontier_queue ON frontier (host, depth) WHERE state = 0;

CREATE TABLE memo (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
