-- Changes whenever the stored rows may have gone back in time: with a fail-over, with any restore
-- of the files, which needs a restart, and with a dump that is restored in place.
CREATE FUNCTION history_id() RETURNS bigint STABLE
RETURN hashint8extended(
    (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint,
    pg_relation_filenode('quota'::regclass)::bigint
);

-- Its one row is there to be locked. A lock is written to the WAL, so the commit that follows waits
-- for the synchronous standby, and it leaves no dead row behind.
CREATE TABLE barrier (only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row));
INSERT INTO barrier DEFAULT VALUES;

-- An order as callers see it, reserved ones included, with the transaction that last wrote it.
CREATE VIEW order_states AS
SELECT r.order_id AS id, r.voucher_id, r.user_id,
       coalesce(o.status, 'reserved') AS status, coalesce(o.version, 1) AS version,
       r.created_at, coalesce(o.updated_at, r.created_at) AS updated_at,
       o.confirmed_at, o.pay_by, o.paid_at, o.payment_reference, r.seq,
       coalesce(o.xmin, r.xmin)::text::bigint AS written_by
FROM reservations r
LEFT JOIN orders o ON o.id = r.order_id;
