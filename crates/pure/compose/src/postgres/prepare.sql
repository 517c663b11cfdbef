SET client_min_messages = error;
DROP DATABASE IF EXISTS qarail_spare;
-- A template's comment starts with the second in which it was kept.
SELECT format('DROP DATABASE %I', datname) FROM pg_database
WHERE datname ~ '^qarail_[0-9a-f]+_expiring$' AND 600 < abs(
  extract(epoch FROM now()) - substring(shobj_description(oid, 'pg_database') FROM '^[0-9]+')::bigint) \gexec
