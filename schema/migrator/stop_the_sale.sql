-- Waits for the transactions that are under way, and keeps all others out until the switch has committed.
DO $$
DECLARE
    tables text := (SELECT string_agg(oid::regclass::text, ', ' ORDER BY relname <> 'outbox', relname)
                    FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r');
    try text := current_setting('lock_timeout');
BEGIN
    -- This holds up no buyer, so it can wait long enough for Postgres to cancel an autovacuum.
    SET LOCAL lock_timeout = '2s';
    EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', tables);
    PERFORM set_config('lock_timeout', try, true);
    -- In the sale's own lock order. Those who are finishing can still read these tables.
    LOCK voucher_stock, orders, quota IN EXCLUSIVE MODE;
    EXECUTE format('LOCK %s', tables);
END $$
