-- Deletes voucher $1, whose stock and quota are locked.
WITH no_stock AS (DELETE FROM voucher_stock WHERE voucher_id = $1),
     no_quota AS (DELETE FROM quota WHERE voucher_id = $1),
     no_draw AS (DELETE FROM draws WHERE voucher_id = $1)
DELETE FROM vouchers WHERE id = $1
