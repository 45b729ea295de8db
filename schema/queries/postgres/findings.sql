-- The settings that seckill relies on, and the tables on which this login lacks a privilege.
SELECT current_setting('server_version_num')::integer AS version,
       current_setting('server_encoding') AS encoding,
       current_setting('fsync')::boolean AS has_fsync,
       current_setting('autovacuum')::boolean AS has_autovacuum,
       current_setting('synchronous_standby_names') <> '' AS waits_for_standby,
       -- A sender that is connected to a database feeds a logical subscriber, which is never promoted.
       EXISTS (SELECT FROM pg_stat_replication JOIN pg_stat_activity USING (pid) WHERE datid IS NULL) AS has_replica,
       (SELECT string_agg(relname, ', ' ORDER BY relname)
        FROM pg_class
        WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
          AND CASE WHEN relkind = 'v' OR relname IN ('migrations', 'migration_steps') THEN NOT has_table_privilege(oid, 'SELECT')
                   WHEN relkind = 'r' THEN NOT (has_table_privilege(oid, 'SELECT') AND has_table_privilege(oid, 'INSERT')
                                            AND has_table_privilege(oid, 'UPDATE') AND has_table_privilege(oid, 'DELETE'))
              END) AS forbidden_tables
