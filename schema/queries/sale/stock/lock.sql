-- Locks the stock of the vouchers $1, in id order. Always the first lock of a transaction.
SELECT voucher_id, stock
FROM voucher_stock
WHERE voucher_id = ANY ($1::text[])
ORDER BY voucher_id
FOR NO KEY UPDATE
