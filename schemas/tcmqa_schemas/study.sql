-- A study's SQLite database. It holds no key and no explanation, so the app cannot leak one.

CREATE TABLE study (name TEXT NOT NULL, raters INTEGER NOT NULL, created REAL NOT NULL);

-- Frozen as they are shown, whatever becomes of the corpus.
CREATE TABLE items (
    item_id TEXT PRIMARY KEY, block INTEGER NOT NULL, position INTEGER NOT NULL,
    question TEXT NOT NULL, options TEXT NOT NULL, is_multi INTEGER NOT NULL,
    format TEXT, hints TEXT -- of an item that is answered as text; a study of version 0.1.0 lacks both columns
);

CREATE TABLE practitioners (
    practitioner_id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE, pseudonym TEXT NOT NULL UNIQUE,
    block INTEGER NOT NULL,
    has_place INTEGER NOT NULL, -- 0 for someone who stands in for another, or fills gaps
    code_hash TEXT UNIQUE -- NULL once revoked
);

CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY, practitioner_id INTEGER NOT NULL REFERENCES practitioners, expires REAL NOT NULL
);

CREATE TABLE assignments (
    practitioner_id INTEGER NOT NULL REFERENCES practitioners, item_id TEXT NOT NULL REFERENCES items,
    position INTEGER NOT NULL,
    seconds REAL NOT NULL DEFAULT 0, -- on screen so far
    shown_at REAL, -- set while its clock runs
    is_paused INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (practitioner_id, item_id)
);

CREATE TABLE responses (
    practitioner_id INTEGER NOT NULL REFERENCES practitioners, item_id TEXT NOT NULL REFERENCES items,
    answer TEXT, domains TEXT NOT NULL, difficulty INTEGER, seconds REAL,
    flagged INTEGER NOT NULL, reason TEXT, at REAL NOT NULL,
    PRIMARY KEY (practitioner_id, item_id)
);

CREATE TABLE events (at REAL NOT NULL, practitioner_id INTEGER, item_id TEXT, kind TEXT NOT NULL);
