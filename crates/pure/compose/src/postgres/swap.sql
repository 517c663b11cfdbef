DROP DATABASE IF EXISTS :"live";
ALTER DATABASE qarail_spare RENAME TO :"live";
SELECT 'rows', shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = :'template';
