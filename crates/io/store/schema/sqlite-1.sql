-- Only TEXT, BIGINT and BLOB, which PostgreSQL has twins of. Times are RFC 3339 text; bodies are JSON.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    started_at TEXT NOT NULL
);

CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (name),
    seq BIGINT NOT NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    agent TEXT NOT NULL,
    tool TEXT NOT NULL,
    correlation_id TEXT NOT NULL,
    detail TEXT NOT NULL,
    UNIQUE (run, seq)
);

CREATE TABLE envelopes (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    run TEXT NOT NULL,
    agent TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX envelopes_by_run ON envelopes (run, agent);

CREATE TABLE artifacts (
    run TEXT NOT NULL,
    name TEXT NOT NULL,
    asked_name TEXT NOT NULL,
    source TEXT NOT NULL,
    digest TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (run, name)
);
CREATE INDEX artifacts_by_content ON artifacts (run, asked_name, digest);

CREATE TABLE records (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, key)
);

CREATE TABLE tickets (
    number INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    status TEXT NOT NULL,
    restricted BIGINT NOT NULL,
    envelope_id TEXT,
    fingerprint TEXT,
    -- Title and body in lower case: SQL folds ASCII only.
    folded TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX tickets_by_envelope ON tickets (envelope_id);
CREATE INDEX tickets_by_fingerprint ON tickets (fingerprint);

CREATE TABLE ticket_labels (
    label TEXT NOT NULL,
    number BIGINT NOT NULL REFERENCES tickets (number),
    PRIMARY KEY (label, number)
);

-- One row for each place taken under an agent's cap.
CREATE TABLE filings (
    run TEXT NOT NULL,
    agent TEXT NOT NULL,
    key TEXT NOT NULL
);
CREATE INDEX filings_by_run ON filings (run, agent);
