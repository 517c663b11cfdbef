-- The entries of a run form a chain, so they are added one at a time. PostgreSQL links them itself,
-- so that no writer holds up the others while a message crosses the network.

CREATE FUNCTION with_length(part TEXT) RETURNS BYTEA LANGUAGE sql STABLE AS $$
    SELECT int8send(octet_length(convert_to(part, 'UTF8'))::BIGINT) || convert_to(part, 'UTF8')
$$;

-- The hash is that of `Row::hash`, which checks it.
CREATE FUNCTION link_entry(
    _run TEXT, _at TEXT, _kind TEXT, _agent TEXT, _tool TEXT, _correlation_id TEXT, _detail TEXT
) RETURNS VOID LANGUAGE plpgsql AS $$
DECLARE
    _seq BIGINT;
    _previous TEXT;
BEGIN
    -- This may wait for a transaction that goes on to link an entry, so it comes before the lock.
    IF NOT EXISTS (SELECT FROM runs WHERE name = _run) THEN
        INSERT INTO runs (name, started_at) VALUES (_run, _at) ON CONFLICT DO NOTHING;
    END IF;
    -- The first number is "qara" in ASCII.
    PERFORM pg_advisory_xact_lock(1902211681, hashtext(_run));
    SELECT seq, hash INTO _seq, _previous FROM ledger WHERE run = _run ORDER BY seq DESC LIMIT 1;
    _seq := COALESCE(_seq, 0) + 1;
    INSERT INTO ledger (run, seq, at, kind, agent, tool, correlation_id, detail, hash)
    VALUES (_run, _seq, _at, _kind, _agent, _tool, _correlation_id, _detail, encode(sha256(
        with_length(COALESCE(_previous, '')) || with_length(_run) || with_length(_seq::TEXT)
        || with_length(_at) || with_length(_kind) || with_length(_agent) || with_length(_tool)
        || with_length(_correlation_id) || with_length(_detail)
    ), 'hex'));
END $$;

-- Adds an entry and commits it, together with the artifact `_name` unless that is NULL. It adds nothing
-- if that name is taken, or if the store's version is not `_version`, in which it hands back the real one.
CREATE PROCEDURE add_entry(
    INOUT _version TEXT, INOUT _is_added BOOLEAN,
    _run TEXT, _at TEXT, _kind TEXT, _agent TEXT, _tool TEXT, _correlation_id TEXT, _detail TEXT,
    _name TEXT DEFAULT NULL, _asked_name TEXT DEFAULT NULL, _source TEXT DEFAULT NULL,
    _digest TEXT DEFAULT NULL, _content BYTEA DEFAULT NULL
) LANGUAGE plpgsql AS $$
DECLARE
    _stored TEXT := COALESCE((SELECT value FROM meta WHERE key = 'version'), '0');
BEGIN
    _is_added := _stored = _version;
    _version := _stored;
    IF _is_added AND _name IS NOT NULL THEN
        INSERT INTO artifacts (run, name, asked_name, source, digest, content)
        VALUES (_run, _name, _asked_name, _source, _digest, _content) ON CONFLICT DO NOTHING;
        _is_added := FOUND;
    END IF;
    IF _is_added THEN
        SET LOCAL synchronous_commit = off;
        PERFORM link_entry(_run, _at, _kind, _agent, _tool, _correlation_id, _detail);
        -- The lock is freed before the wait for the disk, as `Dialect::commit` explains.
        COMMIT;
        PERFORM pg_logical_emit_message(true, 'qarail', '');
    END IF;
END $$;
