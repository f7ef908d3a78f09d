-- Responses that `tcmqa study redo` set aside. A study gets this table with its first one.
CREATE TABLE IF NOT EXISTS withdrawals (
    practitioner_id INTEGER NOT NULL REFERENCES practitioners, item_id TEXT NOT NULL REFERENCES items,
    answer TEXT, domains TEXT NOT NULL, difficulty INTEGER, seconds REAL,
    flagged INTEGER NOT NULL, reason TEXT, at REAL NOT NULL,
    withdrawn_at REAL NOT NULL
);
