-- NOT VALID spares a scan of the rows that exist, whose defaults pass. It holds for every write.
ALTER TABLE orders
    ADD COLUMN quantity       integer NOT NULL DEFAULT 1,
    ADD COLUMN redeemed       integer NOT NULL DEFAULT 0,
    -- Units that a refund did not put back on sale.
    ADD COLUMN written_off    integer NOT NULL DEFAULT 0,
    ADD COLUMN source         text COLLATE "C" NOT NULL DEFAULT 'purchase',
    ADD COLUMN price_amount   bigint,
    ADD COLUMN price_currency text COLLATE "C",
    ADD CONSTRAINT redeemed_at_most_once CHECK (redeemed <= quantity) NOT VALID;

-- Dead orders that a later one has replaced. They move here so that `orders` keeps one row for each
-- buyer and voucher. The indexes match those of `orders`.
CREATE TABLE former_orders (LIKE orders, PRIMARY KEY (id));
CREATE INDEX former_orders_by_status ON former_orders (status, created_at, id) WHERE version > 1;
CREATE INDEX former_orders_by_voucher ON former_orders (voucher_id, status, created_at, id) WHERE version > 1;
CREATE INDEX former_orders_by_payment ON former_orders (payment_reference, created_at, id)
WHERE payment_reference IS NOT NULL;

-- Every order that was ever confirmed, with the transaction that last wrote it.
CREATE VIEW all_orders AS
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, redeemed, written_off, xmin AS writer
FROM orders
UNION ALL
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, redeemed, written_off, xmin
FROM former_orders;

-- An order as callers see it, reserved ones included.
CREATE VIEW order_states AS
SELECT r.order_id AS id, r.voucher_id, r.user_id,
       coalesce(o.status, 'reserved') AS status, coalesce(o.version, 1) AS version,
       r.created_at, coalesce(o.updated_at, r.created_at) AS updated_at,
       o.confirmed_at, o.pay_by, o.paid_at, o.payment_reference,
       r.quantity, r.price_amount, r.price_currency, r.source,
       coalesce(o.redeemed, 0) AS redeemed, coalesce(o.written_off, 0) AS written_off, r.seq,
       coalesce(o.writer, r.xmin)::text::bigint AS written_by
FROM reservations r
LEFT JOIN LATERAL (
    SELECT status, version, updated_at, confirmed_at, pay_by, paid_at, payment_reference, redeemed, written_off, writer
    FROM all_orders
    WHERE id = r.order_id
    LIMIT 1
) o ON true;
