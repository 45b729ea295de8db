-- Which server this is, and whether its commits wait for a standby.
SELECT history_id() AS history,
       current_setting('synchronous_standby_names') <> '' AND NOT pg_is_in_recovery() AS has_standby,
       current_setting('transaction_read_only')::boolean AS is_read_only
