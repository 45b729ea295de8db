-- Waits for the transactions that are under way, and keeps all others out until the switch has committed.
DO $$
DECLARE
    tables text := (SELECT string_agg(oid::regclass::text, ', ' ORDER BY relname <> 'outbox', relname)
                    FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r');
    -- A reader locks a view before what is under it, so the outer views come first.
    views text := (SELECT string_agg(oid::regclass::text || ', ', '' ORDER BY is_inner, oid DESC)
                   FROM pg_class c, LATERAL (
                       SELECT EXISTS (SELECT FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid
                                      WHERE d.refobjid = c.oid AND r.ev_class <> c.oid)) AS used (is_inner)
                   WHERE relnamespace = current_schema()::regnamespace AND relkind = 'v');
    try text := current_setting('lock_timeout');
BEGIN
    -- This holds up no buyer, so it can wait long enough for Postgres to cancel an autovacuum.
    SET LOCAL lock_timeout = '2s';
    EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', tables);
    PERFORM set_config('lock_timeout', try, true);
    -- In the sale's own lock order. Those who are finishing can still read these tables.
    LOCK voucher_stock, orders, quota IN EXCLUSIVE MODE;
    EXECUTE format('LOCK %s%s', views, tables);
END $$
