-- Closed first, so that a pool cannot reconnect in between.
SELECT format('ALTER DATABASE %I ALLOW_CONNECTIONS false', datname)
FROM pg_database WHERE datname = :'live' \gexec
SELECT 'client', host(client_addr), pg_terminate_backend(pid)
FROM pg_stat_activity WHERE datname = :'live';
-- The next statement would wait for them too, but in steps of a tenth of a second.
SELECT pg_sleep(0.01);
