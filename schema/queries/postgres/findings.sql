-- A sentence for each thing that seckill relies on and that this server or login lacks.
SELECT finding
FROM (VALUES
    (current_setting('server_version_num')::integer < 150000,
     'Postgres is older than version 15, which seckill is tested with'),
    (current_setting('fsync') = 'off',
     'Postgres has fsync off, so a crash of the machine can take wins back'),
    (current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII'),
     'Postgres has a server_encoding other than UTF8, so one buyer whose id it cannot hold fails a whole batch'),
    (current_setting('autovacuum') = 'off',
     'Postgres has autovacuum off, so the tables only grow'),
    (current_setting('synchronous_standby_names') = '' AND EXISTS (SELECT FROM pg_stat_replication),
     'Postgres has a replica and no synchronous_standby_names, so a fail-over to it can take wins back')
) AS checks (applies, finding)
WHERE applies
UNION ALL
SELECT 'the Postgres login lacks privileges on ' || string_agg(relname, ', ' ORDER BY relname)
FROM pg_class
WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'quota'::regclass)
  AND CASE WHEN relkind = 'v' OR relname IN ('migrations', 'migration_steps') THEN NOT has_table_privilege(oid, 'SELECT')
           WHEN relkind = 'r' THEN NOT (has_table_privilege(oid, 'SELECT') AND has_table_privilege(oid, 'UPDATE'))
      END
HAVING count(*) > 0
