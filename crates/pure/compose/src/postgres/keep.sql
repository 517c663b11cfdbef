\set model :live
-- The database is opened again even if the copy fails.
\set ON_ERROR_STOP 0
CREATE DATABASE qarail_spare TEMPLATE :"live";
\set ON_ERROR_STOP 1
ALTER DATABASE :"live" ALLOW_CONNECTIONS true;
