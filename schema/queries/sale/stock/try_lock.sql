-- Locks the stock of those of the vouchers $1 that are free. Returns the others, each with the
-- transaction that holds it.
SELECT voucher_id, xmax::text::bigint AS held_by
FROM voucher_stock
WHERE voucher_id = ANY ($1::text[])
  AND voucher_id <> ALL (ARRAY(
      SELECT voucher_id FROM voucher_stock WHERE voucher_id = ANY ($1::text[]) FOR NO KEY UPDATE SKIP LOCKED))
