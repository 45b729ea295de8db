-- A sentence for each thing that seckill relies on and that this server or login lacks.
SELECT fault
FROM (VALUES
    (current_setting('server_version_num')::integer < 150000,
     'Postgres is older than version 15, which seckill is tested with'),
    (current_setting('fsync') = 'off',
     'fsync is off, so a crash of the machine can take wins back'),
    (current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII'),
     'server_encoding is not UTF8, so one buyer whose id it cannot hold fails a whole batch'),
    (current_setting('autovacuum') = 'off',
     'autovacuum is off, so the tables only grow'),
    (current_setting('synchronous_standby_names') = '' AND EXISTS (SELECT FROM pg_stat_replication),
     'synchronous_standby_names is empty although a replica is attached, so a fail-over to it can take wins back')
) AS checks (applies, fault)
WHERE applies
UNION ALL
SELECT 'this login lacks privileges on ' || string_agg(relname, ', ' ORDER BY relname)
FROM pg_class
WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'quota'::regclass)
  AND CASE WHEN relkind = 'S' THEN NOT has_sequence_privilege(oid, 'SELECT, USAGE')
           WHEN relkind = 'v' OR relname IN ('migrations', 'migration_steps') THEN NOT has_table_privilege(oid, 'SELECT')
           WHEN relkind = 'r' THEN NOT (has_table_privilege(oid, 'SELECT') AND has_table_privilege(oid, 'UPDATE'))
      END
HAVING count(*) > 0
