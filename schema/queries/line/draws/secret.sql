-- What the draw of voucher $1 is made from.
SELECT secret, seed FROM draws WHERE voucher_id = $1
