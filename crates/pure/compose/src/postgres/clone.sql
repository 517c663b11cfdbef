SELECT NOT EXISTS (
    SELECT FROM pg_database WHERE datname = :'template' AND (NOT :expires OR 600 > abs(
      extract(epoch FROM now()) - substring(shobj_description(oid, 'pg_database') FROM '^[0-9]+')::bigint))
  ) AS missing,
  CASE :'template' WHEN 'template0' THEN :'live' ELSE :'template' END AS model \gset
\if :missing
  \quit
\endif
CREATE DATABASE qarail_spare TEMPLATE :"template";
