-- Gives voucher $1 new terms. Its stock and quota are locked, and both move by the change in the
-- total, which keeps the sales made so far.
WITH change AS (
    SELECT $3::bigint - total AS units FROM vouchers WHERE id = $1
), renamed AS (
    UPDATE vouchers
    SET name = $2, total = $3, pay_within_seconds = $4, price_amount = $8, price_currency = $9, metadata = $10,
        listed = $11, redeem_until = $12, revision = revision + 1
    WHERE id = $1
), restocked AS (
    UPDATE voucher_stock SET stock = stock + units FROM change WHERE voucher_id = $1
)
UPDATE quota
SET version = version + 1, free = free + units, starts_at = $5, ends_at = $6, paused = $7, max_quantity = $13,
    max_rebuys = $14, members_scope = $15, members_until = $16, line = $17, seed_source = $18,
    changed_at = clock_timestamp()
FROM change
WHERE voucher_id = $1
