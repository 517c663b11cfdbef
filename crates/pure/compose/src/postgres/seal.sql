-- The comment holds the second in which the template was kept, and then its rows as JSON.
SELECT extract(epoch FROM now())::bigint || ' ' || :'rows' AS comment \gset
COMMENT ON DATABASE qarail_spare IS :'comment';
-- A template with a session open cannot be cloned. It gets its name last, once it is whole.
ALTER DATABASE qarail_spare ALLOW_CONNECTIONS false;
DROP DATABASE IF EXISTS :"template";
ALTER DATABASE qarail_spare RENAME TO :"template";
