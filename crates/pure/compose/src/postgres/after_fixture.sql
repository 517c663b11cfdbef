
-- The server's own counts for this transaction, which cover COPY, triggers and cascades.
SELECT 'rows', pg_catalog.jsonb_object_agg(
  CASE schemaname WHEN 'public' THEN relname::text ELSE schemaname || '.' || relname END,
  n_tup_ins + n_tup_upd + n_tup_del)
FROM pg_catalog.pg_stat_xact_user_tables
WHERE n_tup_ins + n_tup_upd + n_tup_del > 0 AND schemaname !~ '^pg_temp';
COMMIT;
