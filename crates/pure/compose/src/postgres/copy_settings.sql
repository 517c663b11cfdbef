-- A clone has neither the owner, nor the grants, nor the settings of its model.
SELECT format('ALTER DATABASE qarail_spare OWNER TO %s', datdba::regrole)
FROM pg_database WHERE datname = :'model' \gexec

SELECT 'REVOKE ALL ON DATABASE qarail_spare FROM PUBLIC'
FROM pg_database WHERE datname = :'model' AND datacl IS NOT NULL \gexec

SELECT format('GRANT %s ON DATABASE qarail_spare TO %s %s', privilege_type,
  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
  CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
FROM pg_database, aclexplode(datacl) WHERE datname = :'model' \gexec

-- By way of this session, since a list such as `search_path` cannot be given as one literal.
SELECT format('DO %L', format('BEGIN PERFORM set_config(%L, %L, true); ALTER %s SET %I FROM CURRENT; END',
  name, substr(setting, length(name) + 2),
  CASE setrole WHEN 0 THEN '' ELSE format('ROLE %s IN ', setrole::regrole) END || 'DATABASE qarail_spare',
  name))
FROM pg_db_role_setting JOIN pg_database ON pg_database.oid = setdatabase,
  unnest(setconfig) AS setting, split_part(setting, '=', 1) AS name
WHERE datname = :'model' \gexec
