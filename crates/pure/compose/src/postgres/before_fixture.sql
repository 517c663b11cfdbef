-- Not `--single-transaction`, which would commit a script that was cut off between statements.
BEGIN;
-- Has psql refuse its own commands from here on, in the releases that can.
SELECT CASE WHEN :VERSION_NUM >= 180000 OR :VERSION_NUM % 10000 >=
  ('{"13": 22, "14": 19, "15": 14, "16": 10, "17": 6}'::json ->> (:VERSION_NUM / 10000)::text)::int
  THEN E'\\restrict ' || :'key' || E' \\\\' ELSE '' END AS qarail_guard
\gset \\ :qarail_guard
