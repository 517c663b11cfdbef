-- Set aside rather than dropped, since a drop waits for a checkpoint.
DROP DATABASE IF EXISTS qarail_old;
SELECT format('ALTER DATABASE %I RENAME TO qarail_old', datname)
FROM pg_database WHERE datname = :'live' \gexec
ALTER DATABASE qarail_spare RENAME TO :"live";
SELECT 'other', datname FROM pg_database
WHERE NOT datistemplate AND datname NOT IN (:'live', 'postgres') AND datname !~ '^qarail_';
SELECT 'rows', substring(shobj_description(oid, 'pg_database') FROM '[{].*')
FROM pg_database WHERE datname = :'template';
