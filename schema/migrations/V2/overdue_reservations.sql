-- Reservations that the consumer had not confirmed when the reconciler came to them. Noting them here
-- lets the search go on, so that one which cannot be confirmed holds up no other.
CREATE TABLE overdue_reservations (
    order_id   uuid PRIMARY KEY,
    voucher_id text COLLATE "C" NOT NULL,
    seq        bigint           NOT NULL,
    -- When the reconciler looks at it again.
    due_at     timestamptz      NOT NULL
);
CREATE INDEX overdue_by_time ON overdue_reservations (due_at);
CREATE INDEX overdue_by_voucher ON overdue_reservations (voucher_id, seq);

ALTER TABLE voucher_stock
    -- Every reservation up to this seq is confirmed or is in `overdue_reservations`.
    ADD COLUMN searched_seq bigint NOT NULL DEFAULT 0,
    -- The units beyond the first of each order ever confirmed.
    ADD COLUMN extra_units  bigint NOT NULL DEFAULT 0;

CREATE TRIGGER wake_quota AFTER UPDATE OF stock, confirmed ON voucher_stock FOR EACH ROW
WHEN (coalesce(current_setting('seckill.version', true), '') = '')
EXECUTE FUNCTION wake_quota('voucher_id');
