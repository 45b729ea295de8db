-- Creates voucher $1 with its quota and stock. Changes no row if the id is taken.
WITH voucher AS (
    INSERT INTO vouchers (id, name, total, pay_within_seconds)
    VALUES ($1, $2, $3, $4)
    ON CONFLICT DO NOTHING
    RETURNING id, total
), stocked AS (
    INSERT INTO voucher_stock (voucher_id, stock) SELECT id, total FROM voucher
)
INSERT INTO quota (voucher_id, free, starts_at, ends_at, paused)
SELECT id, total, $5, $6, $7 FROM voucher
