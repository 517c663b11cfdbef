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
