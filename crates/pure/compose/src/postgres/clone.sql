SELECT NOT EXISTS (SELECT FROM pg_database WHERE datname = :'template') AS missing,
  CASE :'template' WHEN 'template0' THEN :'live' ELSE :'template' END AS model \gset
\if :missing
  \quit
\endif
CREATE DATABASE qarail_spare TEMPLATE :"template";
