-- Creates voucher $1 with its quota and stock. Changes no row if the id is taken. If a voucher of that
-- id was deleted, the version and the revision go on from where they were.
WITH earlier AS (
    SELECT version, revision FROM voucher_history WHERE voucher_id = $1 ORDER BY version DESC LIMIT 1
), voucher AS (
    INSERT INTO vouchers (id, name, total, pay_within_seconds, price_amount, price_currency, metadata, listed,
                          redeem_until, revision)
    VALUES ($1, $2, $3, $4, $8, $9, $10, $11, $12, coalesce((SELECT revision FROM earlier), 0) + 1)
    ON CONFLICT DO NOTHING
    RETURNING id, total
), stocked AS (
    INSERT INTO voucher_stock (voucher_id, stock) SELECT id, total FROM voucher
)
INSERT INTO quota (voucher_id, free, starts_at, ends_at, paused, max_quantity, max_rebuys, members_scope, members_until,
                   line, seed_source, version)
SELECT id, total, $5, $6, $7, $13, $14, $15, $16, $17, $18, coalesce((SELECT version FROM earlier), 0) + 1 FROM voucher
