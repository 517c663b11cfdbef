-- Version 1 of the store, for SQLite and PostgreSQL alike.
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
    -- Covers this row and the hash before it in the run.
    hash TEXT NOT NULL,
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

CREATE TABLE replays (
    position INTEGER PRIMARY KEY,
    envelope TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX replays_by_envelope ON replays (envelope, position);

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
    position INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    number BIGINT NOT NULL,
    status TEXT NOT NULL,
    restricted BIGINT NOT NULL,
    -- Title and body in lower case: SQL folds ASCII only.
    haystack TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (number, project)
);
CREATE INDEX tickets_by_status ON tickets (status, position);

-- A ticket's labels, envelope, fingerprint and title words.
CREATE TABLE ticket_terms (
    kind TEXT NOT NULL,
    term TEXT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (kind, term, position)
);

CREATE TABLE filings (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    tracker TEXT NOT NULL,
    run TEXT NOT NULL,
    agent TEXT NOT NULL,
    state TEXT NOT NULL,
    identity TEXT NOT NULL,
    fingerprint TEXT,
    body TEXT NOT NULL
);
CREATE INDEX filings_by_run ON filings (run, agent, state);
CREATE INDEX filings_by_identity ON filings (identity);
CREATE INDEX filings_by_fingerprint ON filings (fingerprint);

-- The embedded task flow. Every column of `tasks` but `body` is derived from it, to find a task by.

CREATE TABLE tasks (
    number INTEGER PRIMARY KEY,
    status TEXT NOT NULL,
    queue TEXT NOT NULL,
    holder TEXT NOT NULL,
    claimed BIGINT NOT NULL,
    priority BIGINT NOT NULL,
    updated_at TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX tasks_by_queue ON tasks (queue, priority, number);
CREATE INDEX tasks_by_holder ON tasks (holder, claimed, priority, number);
CREATE INDEX tasks_by_status ON tasks (status, updated_at);

CREATE TABLE task_events (
    id INTEGER PRIMARY KEY,
    task BIGINT NOT NULL REFERENCES tasks (number),
    body TEXT NOT NULL
);
CREATE INDEX task_events_by_task ON task_events (task, id);

CREATE TABLE task_dependencies (
    needed BIGINT NOT NULL REFERENCES tasks (number),
    waiting BIGINT NOT NULL REFERENCES tasks (number),
    PRIMARY KEY (needed, waiting)
);

-- One lease covers all of an agent's claims.
CREATE TABLE task_leases (
    agent TEXT PRIMARY KEY,
    renewed_at TEXT NOT NULL
);
